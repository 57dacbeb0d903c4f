situation: The health page answers 200 with the wrong words.
config:
  environments:
    sandbox:
      verify:
        health: [{url: $(SENTINEL_URL)/, contains: change, successes: 1, timeout_seconds: 3}]
steps:
  - ship
  - open: {files: {app/after-deploy.sh: echo starting >$site/index.html}}
  - approved
  - release
  - record
expect:
  outcome: rolled_back
  reason: health_failed
  family: verification
  deploys: 3
  ledger: [started, released, started, rolled_back]
  live: {sandbox/index.html: change 1}
