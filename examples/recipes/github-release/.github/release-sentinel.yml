# A GitHub release for each version tag, with the files of `dist` as its assets.
version: 1
release_tags: ["v[0-9]+.[0-9]+.[0-9]+"]

gates:
  # Fails before the approval for a subfolder, or for a name that GitHub would change.
  names:
    needs: [assets]
    argv: [find, dist, -mindepth, "1", "(", -type, d, -o, -name, "*[!A-Za-z0-9._-]*", ")", -print, -exec, "false", "{}", +]

builds:
  assets: {argv: [make, dist, VERSION=$(SENTINEL_TAG)], outputs: [dist]}

environments:
  production:
    # A version that others may have downloaded is not taken back.
    rollback: none
    deploy:
      - name: Create the release
        argv: [gh, release, create, $(SENTINEL_TAG), "dist/*", --verify-tag, --generate-notes]
        vars: [GH_REPO]
        secrets: [GH_TOKEN]
        once: true
    verify:
      # Prints the hash that GitHub has for each asset, as sha256sum would.
      integrity:
        - from: dist
          argv:
            - gh
            - api
            - repos/$(GH_REPO)/releases/tags/$(SENTINEL_TAG)
            - --jq
            - '.assets[] | (.digest | ltrimstr("sha256:")) + "  " + .name'
          vars: [GH_REPO]
          secrets: [GH_TOKEN]
          interval_ms: 5000
