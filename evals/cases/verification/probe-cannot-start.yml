situation: A smoke test that cannot start is no pass.
config: {environments: {sandbox: {verify: {behaviour: [{argv: [no-such-program]}]}}}}
steps: [approved, release]
expect: {outcome: failed, reason: behaviour_failed, family: verification, deploys: 1, ledger: [started, failed]}
