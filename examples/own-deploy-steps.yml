# Releases each pull request to `sandbox` with the workflow's own deploy step. Save it as .github/workflows/release.yml.
# The environment's configuration stands for that step with:
#
#   deploy: [{external: Publish the site, from: dist}]
name: Release
on:
  pull_request:
    # `edited` plans again when the base branch is changed, so that no verdict outlives its base.
    types: [opened, synchronize, reopened, ready_for_review, edited]
  merge_group:
permissions: {}

jobs:
  # Runs the change's code, so it holds no deploy credential and cannot push.
  plan:
    name: Plan
    runs-on: ubuntu-latest
    permissions: {actions: read, checks: write, contents: read, packages: read, pull-requests: write}
    outputs:
      outcome: ${{ steps.plan.outputs.outcome }}
      digest: ${{ steps.plan.outputs.digest }}
      short-digest: ${{ steps.plan.outputs.short-digest }}
    steps:
      - id: plan
        uses: OWNER/release-sentinel/plan@v1
        with:
          step: plan
          environment: sandbox

  # GitHub starts this job, and gives it the environment's secrets, only after a reviewer approves.
  release:
    name: Release ${{ needs.plan.outputs.short-digest }}
    needs: plan
    if: needs.plan.outputs.outcome == 'awaiting_approval'
    runs-on: ubuntu-latest
    environment:
      name: sandbox
      url: ${{ steps.finish.outputs.url }}
    permissions: {actions: read, checks: write, contents: write, id-token: write, packages: write, pull-requests: write}
    steps:
      # Checks the approval, takes the lock, and lays out the approved files.
      - id: begin
        uses: OWNER/release-sentinel@v1
        with:
          step: begin
          environment: sandbox
          digest: ${{ needs.plan.outputs.digest }}
      # Any steps that deploy those files go here, such as an action from the marketplace.
      # What `changes` steps left, such as a saved Terraform plan, is apart from them in $RUNNER_TEMP/sentinel-changes.
      - name: Publish the site
        if: steps.begin.outputs.outcome == 'deploying'
        run: aws s3 sync "$FILES" s3://sandbox.example.com --delete
        env:
          FILES: ${{ steps.begin.outputs.files }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
      # Verifies the target and writes the receipt, or lays out the earlier release and ends `rolling_back`.
      - id: finish
        if: always() && steps.begin.outputs.outcome == 'deploying'
        uses: OWNER/release-sentinel@v1
        with:
          step: finish
          result: ${{ job.status }}

      # The job has failed by now, so the second `finish` is told the repeated step's own result.
      - name: Publish the earlier site
        id: rollback
        if: failure() && steps.finish.outputs.outcome == 'rolling_back'
        run: aws s3 sync "$FILES" s3://sandbox.example.com --delete
        env:
          FILES: ${{ steps.finish.outputs.files }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
      - if: always() && steps.finish.outputs.outcome == 'rolling_back'
        uses: OWNER/release-sentinel@v1
        with:
          step: finish
          result: ${{ steps.rollback.outcome }}

      - if: failure() || cancelled()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: handover-${{ needs.plan.outputs.short-digest }}-release-${{ github.run_attempt }}
          path: release-handover/release*
          if-no-files-found: ignore

  # Writes the receipt if the release job did not, and gives the verdict.
  record:
    # Require "Release verdict" for merging. A draft's or closed pull request's has another name, so it cannot count later.
    name: ${{ github.event.pull_request.state == 'closed' && 'Closed verdict' || github.event.pull_request.draft && 'Draft verdict' || 'Release verdict' }}
    needs: [plan, release]
    if: always()
    runs-on: ubuntu-latest
    permissions: {actions: read, checks: write, contents: write, pull-requests: write}
    steps:
      - uses: OWNER/release-sentinel@v1
        with:
          step: record
          environment: sandbox
          digest: ${{ needs.plan.outputs.digest }}
