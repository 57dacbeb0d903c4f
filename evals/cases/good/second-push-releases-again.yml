situation: A second push gets its own plan and review, and the same comment.
steps: [ship, push, run, approved, release, record]
expect:
  outcome: released
  deploys: 2
  ledger: [started, released, started, released]
  live: {sandbox/index.html: change 2}
  comments: 1
