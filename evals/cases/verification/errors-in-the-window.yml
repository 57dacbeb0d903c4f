situation: Requests fail during the stability window.
config:
  environments:
    sandbox:
      verify:
        stability: [{url: $(SENTINEL_URL)/, seconds: 1}]
steps:
  - ship
  - open: {files: {app/after-deploy.sh: rm $site/index.html}}
  - approved
  - release
  - record
expect:
  outcome: rolled_back
  reason: stability_failed
  family: verification
  deploys: 3
  ledger: [started, released, started, rolled_back]
  live: {sandbox/index.html: change 1}
