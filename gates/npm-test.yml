# The package's `test` script.
version: "1"
# Unlike `npm ci`, this also works without a lock file. Where there is one, it is followed.
setup: [[npm, install, --no-save, --no-audit, --no-fund]]
argv: [npm, test]
env: {CI: "true", npm_config_update_notifier: "false"} # without CI, some test runners wait for changes
cache: [~/.npm]
