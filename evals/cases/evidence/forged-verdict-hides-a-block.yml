situation: Policy blocks a draft, and its plan is forged to end `checked`.
config: {policy: {block: [app]}}
steps:
  - open: {pull: {draft: true}}
  - plan: blocked policy_blocked
  - forge: {/outcome: checked, /failure: null, /findings: [], /verdict: ALLOW}
  - record
expect: {outcome: refused, reason: plan_mismatch, family: evidence, says: blocked_path, deploys: 0, ledger: []}
