name: release-sentinel plan on the host
description: Restores the caches, plans a release straight on a Linux runner, uploads the plan with its built files and saves the caches.

inputs:
  step:
    description: Always `plan`. The commands `doctor` and `init` find the plan job by this input.
    required: true
  environment:
    description: The environment to release to, as the configuration names it.
    default: sandbox
  config:
    description: The configuration file's path. It is read from the default branch.
    default: .github/release-sentinel.yml
  handover:
    description: The folder in the workspace that carries the plan, built files and logs from job to job.
    default: release-handover
  github-token:
    description: The token for GitHub's API and for fetching commits. Gates and builds do not see it.
    default: ${{ github.token }}
  app-id:
    description: The ID of a GitHub App to act as, with `app-private-key`, for example where only that App may write the ledger.
  app-private-key:
    description: The App's private key in PEM form.
  restore:
    description: To go back to an earlier release, pass its digest. `release-sentinel ledger log --outcome released` lists them.
  redeploy:
    description: Set to true to release again what is already live, for example to pick up a patched dependency.
  values:
    description: The configuration's `values`, one `NAME=value` on each line. The reviewer sees them, so pass no secret.
  override:
    description: The reason for releasing during a freeze that is `overridable`. The reviewer reads it first.
  cache:
    description: Set to false to keep the caches of gates and builds out of GitHub's cache.
    default: "true"

outputs:
  outcome:
    description: How the step ended, such as `awaiting_approval`, `blocked` or `checked`.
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
  receipt-url:
    description: The address of the receipt, which is the ledger's record of how the release ended.
    value: ${{ steps.run.outputs.receipt-url }}
  url:
    description: The environment's address.
    value: ${{ steps.run.outputs.url }}

runs:
  using: composite
  steps:
    - id: start
      shell: bash
      env:
        STEP: ${{ inputs.step }}
      run: |
        if [[ $STEP != plan ]]; then
          echo '::error title=release-sentinel::This action only plans. Give it `step: plan`, or take `/plan` out of `uses`.'
          exit 2
        fi
        echo "time=$(date +%s.%N)" >>"$GITHUB_OUTPUT"

    # A key can be saved only once, so each attempt has its own. The newest cache for this environment is restored, or else
    # the newest for any. Going back to an earlier release runs no gate or build, so it does not wait for a cache.
    - id: restore
      if: inputs.cache != 'false' && inputs.restore == ''
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .sentinel-cache
        key: sentinel-${{ runner.arch }}-${{ inputs.environment }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          sentinel-${{ runner.arch }}-${{ inputs.environment }}-
          sentinel-${{ runner.arch }}-
      env:
        # actions/cache lets tar write to any path that the archive names, and a commit that no reviewer saw may have saved
        # that archive. These options make GNU tar put every entry, and aim every link, inside the cache folder.
        TAR_OPTIONS: >-
          --transform=s,[.][.],__,g
          --transform=s,^([.]sentinel-cache(/|$))?,.sentinel-cache/,x
          --no-same-owner --no-same-permissions

    - id: download
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../download"'
    - id: namespaces
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../allow-namespaces"'
    - id: run
      shell: bash
      # exec, so that the runner's signals reach the binary. A composite action sets no INPUT_* by itself.
      run: exec "$RELEASE_SENTINEL" action
      env:
        RELEASE_SENTINEL: ${{ steps.download.outputs.binary }}
        INPUT_STEP: plan
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_HANDOVER: ${{ inputs.handover }}
        INPUT_GITHUB-TOKEN: ${{ inputs.github-token }}
        INPUT_APP-ID: ${{ inputs.app-id }}
        INPUT_APP-PRIVATE-KEY: ${{ inputs.app-private-key }}
        INPUT_RESTORE: ${{ inputs.restore }}
        INPUT_REDEPLOY: ${{ inputs.redeploy }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_OVERRIDE: ${{ inputs.override }}

    # A blocked or cancelled plan is uploaded too, since the record job writes its receipt.
    - id: upload
      if: always() && steps.run.outputs.digest != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: handover-${{ steps.run.outputs.short-digest }}
        path: ${{ inputs.handover }}

    # Restored files keep their old times, so a plan that wrote no cache stores no second copy of them.
    - id: written
      if: ${{ !cancelled() && inputs.cache != 'false' && steps.start.outcome == 'success' }}
      shell: bash
      env:
        START: ${{ steps.start.outputs.time }}
      run: |
        if [[ -d .sentinel-cache && -n $(find .sentinel-cache -type f -newermt "@$START" -print -quit) ]]; then
          echo "any=true" >>"$GITHUB_OUTPUT"
        fi

    # The caches are saved after a failed gate too, since a draft's next push starts from them.
    - id: save
      if: ${{ !cancelled() && steps.written.outputs.any == 'true' }}
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .sentinel-cache
        key: sentinel-${{ runner.arch }}-${{ inputs.environment }}-${{ github.run_id }}-${{ github.run_attempt }}
