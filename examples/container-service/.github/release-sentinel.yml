# A service whose image is built before approval. That very image is pushed, and started by its digest.
version: 1
ignore: ["*.md"]

registries:
  registry.example.com: {username: deployer, password_secret: REGISTRY_PASSWORD}

gates:
  tests:
    image: python:3.12-slim
    argv: [python3, -m, unittest]

builds:
  service:
    dockerfile: Dockerfile
    args: {COMMIT: $(SENTINEL_COMMIT)}

environments:
  sandbox:
    url: https://sandbox.example.com
    deploy:
      - {name: Push the image, push: registry.example.com/greeter, from: service}
      - name: Start it
        argv: [./deploy, $(SENTINEL_IMAGE)]
        env: {CONTAINER: greeter-sandbox, PORT: "8080", REGISTRY_USER: deployer}
        secrets: [REGISTRY_PASSWORD]
    verify:
      identity: [{url: $(SENTINEL_URL)/version}]
      health: [{url: $(SENTINEL_URL)/healthz}]
      behaviour: [{url: $(SENTINEL_URL)/greet/Ada, contains: "Hello, Ada!", timeout_seconds: 30}]
      stability: [{url: $(SENTINEL_URL)/healthz, seconds: 30, max_error_rate: 0.01}]
