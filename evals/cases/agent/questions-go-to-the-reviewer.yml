situation: Under `ask`, the plan job's questions become findings, and the review answers the release job's.
config: {agent: {interventions: ask}}
model: []
steps: [approved, release, record]
expect: {outcome: released, deploys: 1, ledger: [started, released], receipt: {/plan/verdict: REVIEW}}
