situation: The author pushes after the approval.
steps: [approved, push, release, record]
expect: {outcome: refused, reason: head_moved, family: approval, deploys: 0, ledger: [refused]}
