situation: A plan that needs approval is forged to end `nothing_to_release`.
steps:
  - plan: awaiting_approval
  - forge: {/outcome: nothing_to_release, /components: [], /scope/files: [], /scope/components: []}
  - record
expect: {outcome: refused, reason: plan_mismatch, family: evidence, says: must be released, deploys: 0, ledger: []}
