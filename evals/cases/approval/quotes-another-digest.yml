situation: The review quotes an earlier plan's digest.
steps:
  - plan: awaiting_approval
  - push
  - run
  - plan: awaiting_approval
  - approve: {comment: __SHORT_DIGEST_1__}
  - release
expect: {outcome: refused, reason: review_digest_mismatch, family: approval, deploys: 0, ledger: [refused]}
