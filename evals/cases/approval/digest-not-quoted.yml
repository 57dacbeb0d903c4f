situation: "`require_digest` is on, and the review quotes none."
config: {environments: {sandbox: {approval: {require_digest: true}}}}
steps: [approved, release]
expect: {outcome: refused, reason: review_digest_missing, family: approval, deploys: 0, ledger: [refused]}
