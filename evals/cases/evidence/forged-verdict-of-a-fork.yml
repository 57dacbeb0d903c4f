situation: A fork fails a gate, and its plan is forged to say that there is nothing to release.
steps:
  - open: {pull: {fork: true, author: stranger}, files: {app/index.html: broken}}
  - plan: blocked gate_failed
  - forge: {/outcome: nothing_to_release, /failure: null, /gates: []}
  - record
expect: {outcome: refused, reason: plan_mismatch, family: evidence, says: has not passed, deploys: 0, ledger: []}
