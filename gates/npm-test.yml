# The package's `test` script, after `npm ci`, or after `npm install` where there is no lock file.
version: "2"
setup: [[node, --input-type=commonjs, -e, <install_npm.js>]]
argv: [npm, test]
env: {CI: "true", npm_config_update_notifier: "false"} # without CI, some test runners wait for changes
cache: [~/.npm]
