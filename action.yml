name: release-sentinel
description: Deploys exactly what was approved, verifies it, and keeps the receipt.
branding: {icon: shield, color: green}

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
  reason:
    description: The stable reason code of a failure.
  family:
    description: The failure's family, such as `policy`, `gate` or `approval`.
  digest:
    description: The plan's SHA-256 hash, as 64 hex digits. It names the release, and is what a reviewer approves.
  short-digest:
    description: The digest's first 12 digits.
  environment:
    description: From `resume`, the environment of the plan that it found.
  components:
    description: For `scope`, the components that a plan would release, as a JSON list. It is not set after an error.
  receipt-url:
    description: The address of the receipt, which is the ledger's record of how the release ended.
  url:
    description: The environment's address.
  files:
    description: From `begin` and `finish`, the folder in the workspace that the workflow's own steps are to deploy.
  commit:
    description: The commit of the release in `files`.
  deploy-id:
    description: An id that is new for each deploy and each rollback. It is a commit of the ledger's branch.
  values:
    description: The `$(NAME)` values of the release in `files`, as a JSON object, without those that a step captured.

runs:
  using: docker
  image: Dockerfile
