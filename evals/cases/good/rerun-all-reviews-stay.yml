situation: All jobs are re-run, the earlier review stays listed in any order, and an equal one is added.
steps:
  - github: {reviews_vanish: false}
  - github: {shuffle_reviews: 1}
  - ship
  - rerun: all
  - plan: {gives: awaiting_approval, inputs: {redeploy: "true"}}
  - approve
  - release
expect: {outcome: released, deploys: 2, ledger: [started, released, started, released], receipt: {/run_attempt: 2}}
