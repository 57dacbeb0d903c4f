# Each approved pull request becomes a preview image, which can be tried with `uses: docker://IMAGE`.
version: 1
ignore: ["docs/**", "CHANGELOG.md"]

policy:
  # What holds users' credentials or decides whether to deploy.
  review: [action.yml, "host/**", "src/release/**", "src/ledger/**", "src/agent/**"]

registries:
  ghcr.io: {username: OWNER, password_secret: DEPLOY_TOKEN}

gates:
  ci: {check: Lint and test, timeout_seconds: 3000}

builds:
  image: {dockerfile: Dockerfile, timeout_seconds: 2700}

environments:
  sandbox:
    deploy:
      - {name: Push the preview, push: "ghcr.io/owner/release-sentinel-preview:pr-$(SENTINEL_PR)", from: image}
    rollback: none # a preview that fails replaces nothing that is in use
    verify:
      behaviour:
        - argv: [docker, run, --rm, --entrypoint, release-sentinel, $(SENTINEL_IMAGE), --version]
