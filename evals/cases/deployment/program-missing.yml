situation: The deploy's program is not installed.
config: {environments: {sandbox: {deploy: [{argv: [no-such-program]}]}}}
steps: [approved, release]
expect:
  outcome: failed
  reason: deploy_failed
  family: deployment
  says: no-such-program
  deploys: 0
  ledger: [started, failed]
