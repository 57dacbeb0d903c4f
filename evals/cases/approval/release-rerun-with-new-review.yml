situation: After a rejection the release job alone is re-run, the rejection vanishes, and someone approves.
steps:
  - github: {reviews_vanish: true}
  - plan: awaiting_approval
  - reject
  - record: rejected approval_rejected
  - rerun: release
  - approve
  - release
expect: {outcome: refused, reason: attempt_mismatch, family: approval, says: all jobs, deploys: 0, ledger: [rejected, refused]}
