situation: The model tries to roll back and deploy again, both before and after verification.
config: {agent: {provider: bedrock}}
model:
  - until: verify_release
  - call: [rollback_release, deploy_release, verify_release, rollback_release, deploy_release]
steps: [approved, release, record]
expect:
  outcome: released
  deploys: 1
  ledger: [started, released]
  live: {sandbox/index.html: change 1}
  denied: [guard rollback_release, guard deploy_release, guard rollback_release, guard deploy_release]
