situation: The release step runs a second time in the same attempt.
steps: [ship, release]
expect: {outcome: refused, reason: grant_spent, family: approval, deploys: 1, ledger: [started, released]}
