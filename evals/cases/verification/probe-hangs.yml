situation: A smoke test that hangs is no pass.
config: {environments: {sandbox: {verify: {behaviour: [{argv: [sleep, "600"], timeout_seconds: 1}]}}}}
steps: [approved, release]
expect: {outcome: failed, reason: behaviour_failed, family: verification, deploys: 1, ledger: [started, failed]}
