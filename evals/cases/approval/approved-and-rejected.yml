situation: The run lists both an approval and a rejection, in any order.
steps:
  - github: {shuffle_reviews: 3}
  - approved
  - review: {by: sam, state: rejected}
  - release
  - record
expect: {outcome: rejected, reason: approval_rejected, family: approval, deploys: 0, ledger: [rejected]}
