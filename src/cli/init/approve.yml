# The trusted workflow. GitHub takes it from the default branch, so a pull request cannot edit it.
# It serves every environment whose `approval.by` is `comment` or `rules`.
name: Approve
on: # zizmor: ignore[dangerous-triggers] Nothing of the other run is used before release-sentinel has checked it.
  issue_comment:
    types: [created]
  # For `by: rules`, and for a comment that came while the plan was still being uploaded.
  workflow_run:
    workflows: [Release]
    types: [completed]
permissions: {}

jobs:
  # Anyone who can comment can start this job, so it has no environment and no secret.
  resume:
    name: Resume
    if: contains(github.event.comment.body, '/release') || github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    permissions: {actions: read, checks: read, contents: read, issues: write, pull-requests: write}
    outputs:
      outcome: ${{ steps.resume.outputs.outcome }}
      digest: ${{ steps.resume.outputs.digest }}
      short-digest: ${{ steps.resume.outputs.short-digest }}
      environment: ${{ steps.resume.outputs.environment }}
    steps:
      - id: resume
        uses: OWNER/release-sentinel@v1
        with:
          step: resume

  # If the environment admits only the default branch, no pull request's own run can get its secrets.
  release:
    name: Release ${{ needs.resume.outputs.short-digest }}
    needs: resume
    if: needs.resume.outputs.outcome == 'approved'
    runs-on: ubuntu-latest
    environment:
      name: ${{ needs.resume.outputs.environment }}
      url: ${{ steps.release.outputs.url }}
    permissions:
      {actions: read, checks: write, contents: write, id-token: write, issues: write, packages: write, pull-requests: write}
    steps:
      - id: release
        uses: OWNER/release-sentinel@v1
        with:
          step: release
          environment: ${{ needs.resume.outputs.environment }}
          digest: ${{ needs.resume.outputs.digest }}
        env:
          DEPLOY_TOKEN: ${{ secrets.DEPLOY_TOKEN }}
      - if: failure() || cancelled()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: handover-${{ needs.resume.outputs.short-digest }}-release-${{ github.run_attempt }}
          path: release-handover/release*
          if-no-files-found: ignore

  # Writes the receipt if the release job did not, and runs the plan's own verdict job again.
  record:
    name: Record
    needs: [resume, release]
    if: always() && needs.resume.outputs.digest != ''
    runs-on: ubuntu-latest
    permissions: {actions: write, checks: write, contents: write, issues: write, pull-requests: write}
    steps:
      - uses: OWNER/release-sentinel@v1
        with:
          step: record
          environment: ${{ needs.resume.outputs.environment }}
          digest: ${{ needs.resume.outputs.digest }}
