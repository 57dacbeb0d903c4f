situation: A pull request edits only a local action, which the deploy steps may call. It is released, although `ignore` covers it.
own_workflow: {}
config:
  ignore: [".github/**"]
steps:
  - ship
  - merge
  - open: {files: {.github/actions/publish/action.yml: "runs: {using: composite, steps: []}"}}
  - approved
  - own_release
expect:
  outcome: released
  deploys: 2
  ledger: [started, released, started, released]
