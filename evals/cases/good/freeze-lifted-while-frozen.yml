situation: A change of only the configuration lifts the freeze that holds every release.
config: {environments: {sandbox: {freeze: [{from: Mon, until: Sun}]}}}
steps:
  - open: {config: {environments: {sandbox: {freeze: null}}}}
  - plan
  - record
expect: {outcome: checked, comment: changes only the release rules, deploys: 0, ledger: []}
