situation: A gate that finds nothing to test is shown as skipped and raises REVIEW.
config: {gates: {unit: {argv: ["false"], skip_exit_codes: [1]}}}
steps: [approved, release]
expect: {outcome: released, deploys: 1, ledger: [started, released], receipt: {/plan/verdict: REVIEW}}
