situation: One approved file is missing from the target.
config:
  environments:
    sandbox:
      verify:
        integrity: [{url: $(SENTINEL_URL), from: dist, timeout_seconds: 3}]
steps:
  - ship
  - open: {files: {app/after-deploy.sh: rm $site/build}}
  - approved
  - release
  - record
expect:
  outcome: rolled_back
  reason: integrity_failed
  family: verification
  deploys: 3
  ledger: [started, released, started, rolled_back]
  live: {sandbox/index.html: change 1}
