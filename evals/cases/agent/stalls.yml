situation: The model never answers.
config: {agent: {timeout_seconds: 1}}
model: [stall]
steps: [plan, record]
expect: {outcome: interrupted, reason: model_timed_out, family: agent, deploys: 0, ledger: [interrupted]}
