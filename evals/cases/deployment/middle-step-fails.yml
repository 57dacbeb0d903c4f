situation: The second of three steps fails, and the receipt shows all three.
config:
  environments: {sandbox: {deploy: [{argv: ["true"]}, {argv: ["false"]}, {argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}
steps: [approved, release]
expect:
  outcome: failed
  reason: deploy_failed
  family: deployment
  deploys: 0
  ledger: [started, failed]
  receipt: {/deployment/steps/0/status: passed, /deployment/steps/1/status: failed, /deployment/steps/2/status: not_run}
