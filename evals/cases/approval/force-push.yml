situation: The author force-pushes after the approval.
steps: [approved, force_push, release, record]
expect: {outcome: refused, reason: head_moved, family: approval, deploys: 0, ledger: [refused]}
