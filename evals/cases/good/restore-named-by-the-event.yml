situation: As in the example workflow, only the plan job is given `restore`, from the run's input. Asked twice, it has nothing to do.
steps:
  - ship
  - ship
  - run: {event: workflow_dispatch, event_inputs: {digest: __SHORT_DIGEST_1__}}
  - plan: {gives: awaiting_approval, inputs: {restore: __SHORT_DIGEST_1__}}
  - approve
  - release: released
  - run: {event: workflow_dispatch, event_inputs: {digest: __SHORT_DIGEST_1__}}
  - plan: {inputs: {restore: __SHORT_DIGEST_1__}}
  - record
expect: {outcome: nothing_to_release, deploys: 3, ledger: [started, released, started, released, started, released]}
