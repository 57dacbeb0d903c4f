situation: The base branch is in `release_from`.
config: {release_from: [main, next]}
steps:
  - commit: {branch: next}
  - open: {pull: {base: next}}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released], receipt: {/branch: next}}
