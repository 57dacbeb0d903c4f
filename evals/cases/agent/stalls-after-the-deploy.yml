situation: The model goes silent once it has deployed. The release is verified and recorded without it.
config: {agent: {timeout_seconds: 10}}
model: [until: verify_release, stall]
steps: [approved, release, record]
expect:
  outcome: released
  says: model_timed_out
  deploys: 1
  ledger: [started, released]
  receipt: {/verification/checked: 1}
