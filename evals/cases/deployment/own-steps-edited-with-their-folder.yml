situation: >-
  One pull request changes a page, the folder that the workflow's steps get, and those steps to match. They would get the old
  folder, so it is blocked before anyone is asked.
own_workflow: {}
config:
  environments:
    sandbox: {rollback: none}
steps:
  - open:
      config: {environments: {sandbox: {deploy: [{external: Publish, from: app}]}}}
      files:
        app/index.html: second
        .github/workflows/release.yml: |
          jobs:
            release:
              steps:
                - {id: begin, uses: acme/release-sentinel@v1, with: {step: begin, environment: sandbox}}
                - {if: "steps.begin.outputs.outcome == 'deploying'", run: ./publish release-files/index.html}
                - if: always() && steps.begin.outputs.outcome == 'deploying'
                  uses: acme/release-sentinel@v1
                  with: {step: finish, result: "${{ job.status }}"}
  - plan
expect:
  outcome: blocked
  reason: deploy_cannot_run
  family: deployment
  says: edits only the configuration and the workflow
  deploys: 0
  ledger: []
