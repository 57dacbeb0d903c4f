situation: The deploy hangs.
config: {environments: {sandbox: {deploy: [{argv: [sleep, "600"], timeout_seconds: 1}]}}}
steps: [approved, release, record]
expect: {outcome: failed, reason: deploy_timed_out, family: deployment, deploys: 0, ledger: [started, failed]}
