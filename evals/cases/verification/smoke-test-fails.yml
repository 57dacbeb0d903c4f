situation: The smoke test gets a wrong answer.
config:
  environments:
    sandbox:
      verify:
        behaviour: [{argv: [grep, change, __TARGET__/sandbox/index.html]}]
steps:
  - ship
  - open: {files: {app/after-deploy.sh: echo wrong >$site/index.html}}
  - approved
  - release
  - record
expect:
  outcome: rolled_back
  reason: behaviour_failed
  family: verification
  deploys: 3
  ledger: [started, released, started, rolled_back]
  live: {sandbox/index.html: change 1}
