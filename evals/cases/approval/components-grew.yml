situation: Another release changes a component that this plan does not cover.
config: {components: {site: {paths: ["app/**"]}, worker: {paths: ["worker/**"]}}}
files: {worker/code: first}
steps:
  - ship
  - open
  - approved
  - ship: {files: {worker/code: second}}
  - use: 2
  - release
expect:
  outcome: refused
  reason: components_grew
  family: approval
  says: worker
  deploys: 2
  ledger: [started, released, started, released, refused]
