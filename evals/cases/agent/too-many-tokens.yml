situation: The model uses up its tokens before the plan is sealed.
config: {agent: {max_tokens: 1500}}
model: []
steps: [plan, record]
expect: {outcome: interrupted, reason: token_limit, family: agent, deploys: 0, ledger: [interrupted]}
