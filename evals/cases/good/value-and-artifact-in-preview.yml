situation: A comment approves a preview that has an artifact build and a value. Its `changes` step and its teardown get that value.
previews: true
config:
  values: {REGION: "eu-[a-z]+"}
  builds: {site: {argv: null, artifact: site}}
  environments:
    sandbox:
      changes: [{argv: [echo, "+ $(REGION)"]}]
      teardown: [{argv: [printf, "removing from %s", $(REGION)]}]
      approval: {by: comment, approvers: [rita]}
files: {.github/workflows/release.yml: "jobs: {}"}
steps:
  - artifact: {name: site, files: {index.html: built}}
  - plan: {gives: awaiting_approval, inputs: {values: REGION=eu-west}}
  - record: awaiting_approval awaiting_approval
  - command
  - resume: approved
  - release: released
  - close
  - run: {event: closed}
  - teardown
expect: {outcome: torn_down, says: removing from eu-west, deploys: 1, ledger: [started, released, started, torn_down]}
