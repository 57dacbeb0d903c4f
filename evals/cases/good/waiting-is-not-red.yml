situation: The check of a plan that waits for its review is neutral, since `action_required` would turn the pull request red.
steps: [plan]
expect: {outcome: awaiting_approval, deploys: 0, ledger: [], conclusions: [neutral]}
