situation: The model fills one turn with calls, and then loops.
config: {agent: {max_turns: 100}}
model: [call: [summarise_release, summarise_release], repeat: summarise_release]
steps: [plan, record]
expect: {outcome: interrupted, reason: call_limit, family: agent, deploys: 0, ledger: [interrupted]}
