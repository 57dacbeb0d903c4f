# Two services and a library in one repository, deployed to Kubernetes with Helm. A change to `api` tests, builds and
# deploys only `api`; a change to `shared` or to the chart does all of that for both services.
version: 1
ignore: ["docs/**", "*.md"]

components:
  shared: {paths: ["libs/shared/**"]}
  chart: {paths: ["chart/**"]}
  api: {paths: ["services/api/**"], needs: [shared, chart]}
  worker: {paths: ["services/worker/**"], needs: [shared, chart]}

policy:
  block: ["infra/production/**"]
  review: ["**/migrations/**", "chart/**"]

registries:
  registry.example.com: {username: deployer, password_secret: REGISTRY_PASSWORD}

gates:
  lint: {uses: ruff, image: &python "python:3.12"}
  shared-tests: {uses: pytest, image: *python, workdir: libs/shared, components: [shared]}
  worker-tests: {uses: pytest, image: *python, workdir: services/worker, components: [worker]}
  api-tests:
    uses: pytest
    image: *python
    workdir: services/api
    components: [api]
    env: {DATABASE_URL: "postgresql://postgres@db/postgres"}
    services:
      db:
        image: postgres:17
        env: {POSTGRES_HOST_AUTH_METHOD: trust}
        ready: [pg_isready, --host, localhost]

builds:
  api: {dockerfile: services/api/Dockerfile, context: ., components: [api]}
  worker: {dockerfile: services/worker/Dockerfile, context: ., components: [worker]}

environments:
  sandbox:
    url: https://sandbox.example.com
    deploy: &deploy
      - {push: registry.example.com/api, from: api, components: [api]}
      - {push: registry.example.com/worker, from: worker, components: [worker]}
      - name: Upgrade api
        components: [api]
        image: &helm alpine/helm:3
        argv: [./scripts/helm, upgrade, api, chart, --install, --wait,
               --set-string, "image=$(SENTINEL_IMAGE_API),commit=$(SENTINEL_COMMIT)"]
        undo: [./scripts/helm, rollback, api, --wait]
        secrets: [KUBECONFIG_TEXT]
      - name: Upgrade worker
        components: [worker]
        image: *helm
        argv: [./scripts/helm, upgrade, worker, chart, --install, --wait,
               --set-string, "image=$(SENTINEL_IMAGE_WORKER),commit=$(SENTINEL_COMMIT)"]
        undo: [./scripts/helm, rollback, worker, --wait]
        secrets: [KUBECONFIG_TEXT]
    verify: &verify
      identity:
        - {url: $(SENTINEL_URL)/version, components: [api]}
        - {image: *helm, argv: [./scripts/helm, get, values, worker], secrets: [KUBECONFIG_TEXT], components: [worker]}
      health: [{url: $(SENTINEL_URL)/healthz, timeout_seconds: 120, components: [api]}]
      stability: [{url: $(SENTINEL_URL)/healthz, seconds: 60, max_error_rate: 0.01, max_p95_ms: 500, components: [api]}]

  # Released by a workflow like examples/promotion.yml, with the images that were verified in sandbox.
  production:
    url: https://www.example.com
    requires: sandbox
    soak_minutes: 30
    approval: {require_digest: true}
    freeze: [{from: 2027-12-20, until: 2028-01-03, time_zone: Europe/Berlin}]
    deploy: *deploy
    verify: *verify
