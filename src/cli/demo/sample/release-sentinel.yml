# The demo's sample. Its steps are the release-sentinel binary itself, so that they need nothing else installed.
version: 1
gates:
  links: {argv: [$(PROGRAM), demo, --step, check-links]}
  titles: {argv: [$(PROGRAM), demo, --step, check-titles]}
builds:
  site: {argv: [$(PROGRAM), demo, --step, build], outputs: [dist]}
environments:
  sandbox:
    url: $(SITE)
    deploy:
      - {name: Switch the site, directory: $(TARGET), from: dist}
    verify:
      identity: [{url: $$(SENTINEL_URL)/version}]
      integrity: [{url: $$(SENTINEL_URL), from: dist}]
      health: [{url: $$(SENTINEL_URL)/index.html, interval_ms: 100}]
      behaviour: [{url: $$(SENTINEL_URL)/menu.html, contains: Espresso}]
      stability: [{url: $$(SENTINEL_URL)/index.html, seconds: 2, interval_ms: 100, max_p95_ms: 5000}]
      containment: [{url: $(NEIGHBOUR)}]
