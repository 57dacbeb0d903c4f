situation: The deploy does not print the value that it must capture.
config: {environments: {sandbox: {deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN], capture: {PREVIEW: "preview at (.+)"}}]}}}
steps: [approved, release]
expect:
  outcome: failed
  reason: capture_missing
  family: deployment
  says: PREVIEW
  deploys: 1
  ledger: [started, failed]
