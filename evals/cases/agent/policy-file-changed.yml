situation: The Cedar file changes on the default branch during the wait.
files: {rules.cedar: "permit(principal, action, resource);"}
config: {agent: {interventions: rules.cedar}}
model: []
steps:
  - approved
  - commit: {files: {rules.cedar: "permit(principal, action, resource) when { context.call_count < 50 };"}}
  - release
expect: {outcome: refused, reason: config_changed, family: approval, deploys: 0, ledger: [refused]}
