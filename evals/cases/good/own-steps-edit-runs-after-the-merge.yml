situation: >-
  A pull request edits the trusted workflow's deploy steps, and is deployed by the steps as they were. Its merge then asks
  for a release, which will run the edited ones.
own_workflow: {}
files:
  .github/workflows/approve.yml: |
    on: issue_comment
    jobs:
      release:
        steps:
          - {uses: OWNER/release-sentinel@v1, with: {step: begin, environment: "${{ needs.resume.outputs.environment }}"}}
          - {uses: someone/publish@v1, with: {folder: release-files}}
          - {id: finish, uses: OWNER/release-sentinel@v1, if: always(), with: {step: finish, result: "${{ job.status }}"}}
          - {id: again, uses: someone/publish@v1, with: {folder: release-files}, if: failure() && steps.finish.outputs.outcome == 'rolling_back'}
          - uses: OWNER/release-sentinel@v1
            if: always() && steps.finish.outputs.outcome == 'rolling_back'
            with: {step: finish, result: "${{ steps.again.outcome }}"}
config: {environments: {sandbox: {approval: {by: comment, approvers: [rita]}}}}
steps:
  - open:
      files:
        .github/workflows/approve.yml: |
          on: issue_comment
          jobs:
            release:
              steps:
                - {uses: OWNER/release-sentinel@v1, with: {step: begin, environment: "${{ needs.resume.outputs.environment }}"}}
                - {uses: someone/publish@v1, with: {folder: release-files, fast: true}}
                - {id: finish, uses: OWNER/release-sentinel@v1, if: always(), with: {step: finish, result: "${{ job.status }}"}}
                - {id: again, uses: someone/publish@v1, with: {folder: release-files, fast: true}, if: failure() && steps.finish.outputs.outcome == 'rolling_back'}
                - uses: OWNER/release-sentinel@v1
                  if: always() && steps.finish.outputs.outcome == 'rolling_back'
                  with: {step: finish, result: "${{ steps.again.outcome }}"}
  - awaits
  - command
  - resume: approved
  - own_release
  - record
  - push: {files: {docs/note.md: later}}
  - run
  - plan: already_released
  - merge: {how: squash}
  - run: {event: push}
  - plan: awaiting_approval
expect:
  outcome: released
  deploys: 1
  ledger: [started, released]
  issues: [open]
