situation: The default branch's policy forbids this author's releases, and the pull request's own copy does not count.
files:
  rules.cedar: |
    permit(principal, action, resource);
    @id("not-alice") forbid(principal, action == Action::"request_human_approval", resource) when { context.author == "alice" };
config: {agent: {interventions: rules.cedar}}
steps:
  - open: {files: {rules.cedar: "permit(principal, action, resource);", app/index.html: new}}
  - plan
  - record
expect:
  outcome: blocked
  reason: tool_denied
  family: agent
  says: not-alice
  deploys: 0
  ledger: [blocked]
  denied: [cedar request_human_approval]
