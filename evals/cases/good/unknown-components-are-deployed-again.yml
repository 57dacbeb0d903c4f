situation: An interrupted deploy leaves its component unknown, so a release of another component takes it along.
config: {components: {site: {paths: ["app/**"]}, worker: {paths: ["worker/**"]}}}
files: {worker/code: first}
steps:
  - ship
  - open: {files: {worker/code: second}}
  - approved
  - fault: {request: /git/refs, times: 1, effect: kill_after}
  - release: killed
  - record: interrupted job_ended
  - open
  - approved
  - release
expect:
  outcome: released
  deploys: 2
  ledger: [started, released, started, interrupted, started, released]
  receipt: {/plan/components/1/name: worker}
