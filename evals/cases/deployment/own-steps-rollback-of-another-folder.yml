situation: The earlier release left another folder to the workflow, so today's steps are not given it.
own_workflow: {}
steps:
  - ship
  - merge
  - commit: {config: {environments: {sandbox: {deploy: [{external: Publish, from: dist}]}}}}
  - open
  - approved
  - begin: deploying
  - own_steps: {run: exit 1}
  - finish_step
  - end_job
expect:
  outcome: failed
  reason: deploy_failed
  family: deployment
  deploys: 1
  ledger: [started, released, started, failed]
  says: gave the workflow another folder
