situation: The model spends the grant and stops. The receipt frees the lock for the next release.
model: [until: deploy_release, say: That is enough for today.]
steps: [approved, release, record, ship]
expect:
  outcome: interrupted
  reason: driver_stopped
  family: agent
  deploys: 1
  ledger: [started, interrupted, started, released]
