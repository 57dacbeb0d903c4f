# Laid over click's source distribution.
version: 1
gates:
  tests:
    uses: pytest
    image: sentinel-test/python
    # The image has no `less`.
    env: {PYTEST_ADDOPTS: -k "not less"}
builds:
  wheel:
    image: sentinel-test/python
    setup: [[pip, install, --quiet, flit_core<4]]
    argv: [pip, wheel, --no-index, --no-deps, --no-build-isolation, --wheel-dir, dist, .]
    outputs: [dist]
environments:
  sandbox:
    deploy:
      - {image: sentinel-test/python, argv: [./install-wheel], secrets: [DEPLOY_TOKEN]}
    verify:
      identity: [{image: sentinel-test/python, argv: [cat, installed/commit]}]
      behaviour: [{image: sentinel-test/python, argv: [python3, smoke.py], env: {PYTHONPATH: installed}}]
