name: release-sentinel on the host
description: Runs release-sentinel straight on a Linux runner, where steps without an image use the runner's toolchains.

inputs:
  step:
    description: What the action does, one of `scope`, `plan`, `resume`, `release`, `begin`, `finish`, `record`, `teardown` or `watch`.
    required: true
  environment:
    description: The environment to release to, as the configuration names it. Give `plan`, `release`, `begin` and `record` the same one.
    default: sandbox
  digest:
    description: Which plan `release`, `begin` or `record` works on. Pass the `digest` output of `plan` or `resume`. It may be empty in `record`, if no plan was made.
  config:
    description: The configuration file's path. It is read from the default branch.
    default: .github/release-sentinel.yml
  handover:
    description: The folder in the workspace that carries the plan, built files and logs from job to job.
    default: release-handover
  github-token:
    description: The token for GitHub's API and for fetching commits. Gates, builds and deploy steps do not see it.
    default: ${{ github.token }}
  app-id:
    description: The ID of a GitHub App to act as, with `app-private-key`, for example where only that App may write the ledger.
  app-private-key:
    description: The App's private key in PEM form.
  restore:
    description: To go back to an earlier release, pass its digest to `plan`. `release-sentinel ledger log --outcome released` lists them.
  redeploy:
    description: Set to true to release again what is already live, for example to pick up a patched dependency.
  values:
    description: The configuration's `values`, one `NAME=value` on each line. The reviewer sees them, so pass no secret.
  override:
    description: The reason for releasing during a freeze that is `overridable`. The reviewer reads it first.
  result:
    description: For `finish`, how the workflow's own steps ended. Pass `job.status`, or after a rollback each repeated step's `outcome`.

outputs:
  outcome:
    description: How the step ended, such as `awaiting_approval`, `blocked` or `released`.
    value: ${{ steps.run.outputs.outcome || steps.download.outputs.outcome }}
  reason:
    description: The stable reason code of a failure.
    value: ${{ steps.run.outputs.reason }}
  family:
    description: The failure's family, such as `policy`, `gate` or `approval`.
    value: ${{ steps.run.outputs.family }}
  digest:
    description: The plan's SHA-256 hash, as 64 hex digits. It names the release, and is what a reviewer approves.
    value: ${{ steps.run.outputs.digest }}
  short-digest:
    description: The digest's first 12 digits.
    value: ${{ steps.run.outputs.short-digest }}
  environment:
    description: From `resume`, the environment of the plan that it found.
    value: ${{ steps.run.outputs.environment }}
  components:
    description: For `scope`, the components that a plan would release, as a JSON list. It is not set after an error.
    value: ${{ steps.run.outputs.components }}
  receipt-url:
    description: The address of the receipt, which is the ledger's record of how the release ended.
    value: ${{ steps.run.outputs.receipt-url }}
  url:
    description: The environment's address.
    value: ${{ steps.run.outputs.url }}
  files:
    description: From `begin` and `finish`, the folder in the workspace that the workflow's own steps are to deploy.
    value: ${{ steps.run.outputs.files }}
  commit:
    description: The commit of the release in `files`.
    value: ${{ steps.run.outputs.commit }}
  deploy-id:
    description: An id that is new for each deploy and each rollback. It is a commit of the ledger's branch.
    value: ${{ steps.run.outputs.deploy-id }}
  values:
    description: The `$(NAME)` values of the release in `files`, as a JSON object, without those that a step captured.
    value: ${{ steps.run.outputs.values }}

runs:
  using: composite
  steps:
    - id: download
      shell: bash
      run: '"$GITHUB_ACTION_PATH/download"'
    # A release runs `changes` steps in the same sandbox as its plan did.
    - if: contains(fromJSON('["plan", "release", "begin"]'), inputs.step)
      shell: bash
      run: '"$GITHUB_ACTION_PATH/allow-namespaces"'
    - id: run
      shell: bash
      # exec, so that the runner's signals reach the binary. A composite action sets no INPUT_* by itself.
      run: exec "$RELEASE_SENTINEL" action
      env:
        RELEASE_SENTINEL: ${{ steps.download.outputs.binary }}
        # glibc otherwise keeps what each thread has freed, which adds a third to a large release's memory.
        MALLOC_ARENA_MAX: "1"
        INPUT_STEP: ${{ inputs.step }}
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_DIGEST: ${{ inputs.digest }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_HANDOVER: ${{ inputs.handover }}
        INPUT_GITHUB-TOKEN: ${{ inputs.github-token }}
        INPUT_APP-ID: ${{ inputs.app-id }}
        INPUT_APP-PRIVATE-KEY: ${{ inputs.app-private-key }}
        INPUT_RESTORE: ${{ inputs.restore }}
        INPUT_REDEPLOY: ${{ inputs.redeploy }}
        INPUT_RESULT: ${{ inputs.result }}
        INPUT_OVERRIDE: ${{ inputs.override }}
        INPUT_VALUES: ${{ inputs.values }}
