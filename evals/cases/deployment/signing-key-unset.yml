situation: The key that must sign the receipt is not set.
config: {environments: {sandbox: {signing_key: RECEIPT_KEY}}}
steps: [approved, release]
expect: {outcome: refused, reason: secret_missing, family: deployment, says: RECEIPT_KEY, deploys: 0, ledger: [refused]}
