situation: The endpoint fails on every try, and its error repeats the key.
model: [status: 500, garbage, status: 429, status: 503]
steps: [plan, record]
expect: {outcome: interrupted, reason: model_unavailable, family: agent, says: "503", deploys: 0, ledger: [interrupted]}
