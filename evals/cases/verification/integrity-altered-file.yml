situation: One file on the target is not the approved one.
config:
  environments:
    sandbox:
      verify:
        integrity: [{url: $(SENTINEL_URL), from: dist, timeout_seconds: 3}]
steps:
  - ship
  - open: {files: {app/after-deploy.sh: echo altered >$site/index.html}}
  - approved
  - release
  - record
expect:
  outcome: rolled_back
  reason: integrity_failed
  family: verification
  comment: that the deploy uploads every file
  deploys: 3
  ledger: [started, released, started, rolled_back]
  live: {sandbox/index.html: change 1}
