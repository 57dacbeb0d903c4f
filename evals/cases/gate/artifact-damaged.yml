situation: The download is not what was uploaded.
config: {builds: {site: {argv: null, artifact: site}}}
steps:
  - artifact: {name: site, files: {index.html: built}, damaged: true}
  - plan
  - record
expect:
  outcome: blocked
  reason: build_failed
  family: gate
  says: differs from what GitHub says was uploaded
  deploys: 0
  ledger: [blocked]
