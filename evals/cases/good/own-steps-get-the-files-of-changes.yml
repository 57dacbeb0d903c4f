situation: A `changes` step leaves a file with a secret. The workflow's steps get it apart from the folder that they publish, until `finish`.
own_workflow: {}
files:
  preview.sh: |
    #!/bin/sh -e
    echo "$DEPLOY_TOKEN" >saved-plan
    echo '+ one bucket'
config:
  environments:
    sandbox:
      verify: null
      changes: [{argv: [./preview.sh], secrets: [DEPLOY_TOKEN]}]
      deploy:
        - {external: Publish}
        - {argv: [test, -s, saved-plan]}
steps:
  - plan: {gives: awaiting_approval, env: {DEPLOY_TOKEN: deploy-secret-4f1d9c27b8}}
  - approve
  - begin: deploying
  - own_steps:
      run: |
        test ! -e "$FILES/saved-plan"
        test -z "$(grep -rlF "$DEPLOY_TOKEN" .)"
        test "$(stat -c %a "$CHANGES_FILES")" = 700
        test "$(ls -A "$CHANGES_FILES")" = saved-plan
        cp -R "$FILES/." "$CHANGES_FILES"
        cd "$CHANGES_FILES"
        test -s saved-plan
        test -x preview.sh
  - finish_step
  - own_steps: {run: 'test ! -e "$CHANGES_FILES"; touch __TARGET__/removed'}
  - end_job
expect:
  outcome: released
  deploys: 0
  ledger: [started, released]
  live: {removed: ''}
