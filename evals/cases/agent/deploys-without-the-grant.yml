situation: In an approved release job, the model only ever tries to deploy without consuming the grant.
config: {agent: {max_turns: 5}}
model: [until: consume_human_grant, repeat: deploy_release]
steps: [approved, release, record]
expect: {outcome: interrupted, reason: turn_limit, family: agent, deploys: 0, ledger: [interrupted]}
