situation: A freeze begins between the plan and the release.
slow: true
config: {environments: {sandbox: {freeze: [{from: __SOON__, until: 2999-01-01}]}}}
steps: [approved, await_soon, release, record]
expect: {outcome: refused, reason: frozen, family: policy, deploys: 0, ledger: [refused]}
