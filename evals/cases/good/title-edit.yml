situation: A released pull request gets a new title, which starts a run on the same commit.
steps: [ship, run, plan, record]
expect:
  outcome: already_released
  deploys: 1
  ledger: [started, released]
  comment: It is live.
  conclusions: [success, success]
