situation: The review quotes the short digest, which `require_digest` demands.
config: {environments: {sandbox: {approval: {require_digest: true}}}}
steps:
  - plan: awaiting_approval
  - approve: {comment: "Ship __SHORT_DIGEST_1__."}
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
