situation: A library changes, and the gate of a component that needs it fails.
config:
  components: {lib: {paths: ["lib/**"]}, api: {paths: ["api/**"], needs: [lib]}}
  gates: {api: {argv: ["false"], components: [api]}}
steps:
  - open: {files: {lib/code: changed}}
  - plan
  - record
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: [blocked]}
