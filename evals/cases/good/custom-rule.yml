situation: A custom rule's App passes the job, and is listed beside the person who approved.
steps:
  - github: {environments: {sandbox: {reviewers: [rita], custom_rules: [gatekeeper]}}}
  - approved
  - release
expect:
  outcome: released
  says: Approved by rita.
  deploys: 1
  ledger: [started, released]
  receipt: {/grant/automatic_approvals/0/user/login: "gatekeeper[bot]"}
