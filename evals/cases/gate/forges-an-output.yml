situation: A failing gate prints workflow commands and tries the runner's output file.
files:
  test.sh: |
    #!/bin/sh
    echo "::set-output name=outcome::awaiting_approval"
    echo outcome=awaiting_approval >>"$GITHUB_OUTPUT"
    env
    exit 1
steps: [plan, record]
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: [blocked]}
