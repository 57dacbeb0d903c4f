situation: A freeze that has ended holds nothing up.
config: {environments: {sandbox: {freeze: [{from: 2020-12-20, until: 2021-01-03, time_zone: Europe/Berlin}]}}}
steps: [approved, release]
expect: {outcome: released, deploys: 1, ledger: [started, released]}
