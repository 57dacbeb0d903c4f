situation: A policy forbids the model to deploy, and it keeps trying.
files:
  rules.cedar: |
    permit(principal, action, resource);
    forbid(principal == Driver::"model", action == Action::"deploy_release", resource);
config: {agent: {interventions: rules.cedar, max_turns: 6}}
model: []
steps: [approved, release, record]
expect: {outcome: refused, reason: tool_denied, family: agent, deploys: 0, ledger: [started, refused]}
