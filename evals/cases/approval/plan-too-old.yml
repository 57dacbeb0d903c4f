situation: The plan is older than `max_age_hours`.
steps:
  - plan: awaiting_approval
  - forge: {/created_at: "2020-01-01T00:00:00Z"}
  - approve
  - release
expect: {outcome: refused, reason: plan_expired, family: approval, deploys: 0, ledger: [refused]}
