situation: The build fails.
config: {builds: {site: {argv: ["false"]}}}
steps: [plan, record]
expect: {outcome: blocked, reason: build_failed, family: gate, deploys: 0, ledger: [blocked]}
