situation: A rejection of the first attempt stays listed, and does not count against the second.
steps:
  - github: {reviews_vanish: false}
  - github: {shuffle_reviews: 2}
  - plan: awaiting_approval
  - reject
  - record: rejected approval_rejected
  - rerun: all
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [rejected, started, released]}
