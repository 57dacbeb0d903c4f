situation: All jobs are re-run, the earlier review vanishes, and an equal one is added.
steps:
  - github: {reviews_vanish: true}
  - ship
  - rerun: all
  - plan: {gives: awaiting_approval, inputs: {redeploy: "true"}}
  - approve
  - release
expect: {outcome: released, deploys: 2, ledger: [started, released, started, released]}
