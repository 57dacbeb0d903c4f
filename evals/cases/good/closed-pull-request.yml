situation: A pull request gets a new title after it was released and merged. Its report stays as it is.
steps: [ship, merge, run, plan, record]
expect: {outcome: nothing_to_release, says: is closed, deploys: 1, ledger: [started, released], comment: Released}
