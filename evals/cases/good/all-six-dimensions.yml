situation: Every dimension is configured and passes.
config:
  environments:
    sandbox:
      verify:
        integrity: [{url: $(SENTINEL_URL), from: dist}]
        health: [{url: $(SENTINEL_URL)/, interval_ms: 10}]
        behaviour: [{argv: [grep, change, __TARGET__/sandbox/index.html]}]
        stability: [{url: $(SENTINEL_URL)/, seconds: 1}]
        containment: [{url: __SITE__/neighbour}]
steps:
  - target: {neighbour: untouched}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
