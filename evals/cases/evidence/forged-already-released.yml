situation: A plan that needs approval is forged to end `already_released`.
steps:
  - plan: awaiting_approval
  - forge: {/outcome: already_released, /components: [], /scope/files: [], /scope/components: []}
  - record
expect: {outcome: refused, reason: plan_mismatch, family: evidence, says: must be released, deploys: 0, ledger: []}
