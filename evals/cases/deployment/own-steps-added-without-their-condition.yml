situation: >-
  The pull request that adds `begin` is released under the old configuration, and one of its steps would run all the same.
  It is blocked before anyone is asked.
steps:
  - open:
      files:
        app/index.html: changed
        .github/workflows/release.yml: |
          jobs:
            release:
              steps:
                - {id: begin, uses: acme/release-sentinel@v1, with: {step: begin, environment: sandbox}}
                - {name: Publish, run: ./publish release-files}
                - if: always() && steps.begin.outputs.outcome == 'deploying'
                  uses: acme/release-sentinel@v1
                  with: {step: finish, result: "${{ job.status }}"}
  - plan
expect:
  outcome: blocked
  reason: deploy_cannot_run
  family: deployment
  says: '`Publish` would run even for a release that has no `external` step'
  deploys: 0
  ledger: []
