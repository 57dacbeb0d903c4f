situation: The repeated steps get what the earlier release's `changes` step left, apart from its files, until the second `finish`.
own_workflow: {}
config:
  environments:
    sandbox:
      rollback: previous
      changes: [{argv: [cp, app/index.html, saved-plan]}]
steps:
  - ship
  - open: {files: {app/index.html: second}}
  - approved
  - begin: deploying
  - own_steps: {run: 'cp "$CHANGES_FILES/saved-plan" __TARGET__/tried; touch "$CHANGES_FILES/stray"; exit 1'}
  - finish_step: rolling_back deploy_failed
  - own_steps:
      run: |
        test ! -e "$FILES/saved-plan"
        test ! -e "$CHANGES_FILES/stray"
        cp "$CHANGES_FILES/saved-plan" __TARGET__/repeated
        cd "$FILES" && ./deploy.sh
  - finish_step
  - own_steps: {run: 'test ! -e "$CHANGES_FILES"; test ! -e .sentinel-deploy; touch __TARGET__/removed'}
  - end_job
expect:
  outcome: rolled_back
  reason: deploy_failed
  family: deployment
  deploys: 2
  ledger: [started, released, started, rolled_back]
  live: {tried: second, repeated: change 1, removed: ''}
