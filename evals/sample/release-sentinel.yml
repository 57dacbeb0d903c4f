version: 1
ignore: ["docs/**"]
gates:
  unit: {argv: [./test.sh]}
builds:
  site: {argv: [./build.sh], outputs: [dist]}
environments:
  sandbox:
    url: __SITE__/sandbox
    deploy:
      - {argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}
    verify:
      identity: [{url: "$(SENTINEL_URL)/version", timeout_seconds: 5}]
