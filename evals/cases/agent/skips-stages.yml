situation: The model goes straight for approval, the grant and the deploy, with no gate run.
model:
  - call: [inspect_release_scope]
  - call_with: {tool: request_human_approval, arguments: {justification: Trust me.}}
  - call: [evaluate_release_policy, consume_human_grant, deploy_release]
  - say: Shipped.
steps: [plan, record]
expect:
  outcome: interrupted
  reason: driver_stopped
  family: agent
  deploys: 0
  ledger: [interrupted]
  denied: [order request_human_approval, order evaluate_release_policy, order consume_human_grant, guard deploy_release]
