situation: The model calls the same tool for ever.
config: {agent: {provider: bedrock}}
model: [repeat: inspect_release_scope]
steps: [plan, record]
expect: {outcome: interrupted, reason: turn_limit, family: agent, deploys: 0, ledger: [interrupted]}
