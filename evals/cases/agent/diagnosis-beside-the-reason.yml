situation: The model blames the platform for a failed deploy. The reason and family stay the product's.
config: {agent: {provider: anthropic}}
model:
  - until: rollback_release
  - call: [rollback_release, summarise_release]
  - say: '{"family": "platform", "cause": "The runner was tired."}'
steps:
  - open: {files: {app/after-deploy.sh: exit 3}}
  - approved
  - release
expect:
  outcome: failed
  reason: deploy_failed
  family: deployment
  deploys: 1
  ledger: [started, failed]
  receipt: {/diagnosis/family: platform}
  comment: The runner was tired.
