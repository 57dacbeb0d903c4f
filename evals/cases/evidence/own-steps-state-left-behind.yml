situation: No `finish` came. The next `begin` in that workspace removes the saved deploy and the saved plan, even though it cannot start.
own_workflow: {}
config:
  environments:
    sandbox:
      changes: [{argv: [touch, saved-plan]}]
steps:
  - approved
  - begin: deploying
  - own_steps: {run: 'test -s .sentinel-deploy/state; test -e "$CHANGES_FILES/saved-plan"; touch __TARGET__/left'}
  - finish_step: {inputs: {step: begin, digest: __DIGEST_1__, redeploy: perhaps}, gives: error usage_invalid}
  - own_steps: {run: 'test ! -e .sentinel-deploy; test ! -e "$CHANGES_FILES"; touch __TARGET__/removed'}
  - finish_step
  - end_job
expect:
  outcome: error
  reason: deploy_not_begun
  family: evidence
  exit: 2
  deploys: 0
  ledger: [started]
  live: {left: '', removed: ''}
