situation: The earlier release is deployed again and fails the same smoke test.
config: {environments: {sandbox: {verify: {behaviour: [{argv: [test, "!", -e, __TARGET__/damaged]}]}}}}
steps:
  - ship
  - open: {files: {app/after-deploy.sh: touch $target/damaged}}
  - approved
  - release
expect:
  outcome: failed
  reason: behaviour_failed
  family: verification
  deploys: 3
  ledger: [started, released, started, failed]
