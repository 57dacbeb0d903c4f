situation: A forged plan turns BLOCK into ALLOW.
config: {policy: {block: ["infra/**"]}}
steps:
  - open: {files: {infra/main.tf: changed}}
  - plan: blocked policy_blocked
  - forge: {/outcome: awaiting_approval, /failure: null, /verdict: ALLOW, /findings: []}
  - approve
  - release
expect: {outcome: refused, reason: plan_mismatch, family: evidence, deploys: 0, ledger: [refused]}
