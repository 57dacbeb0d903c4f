situation: A gate needs a container, and there is no Docker engine.
config: {gates: {unit: {image: "debian:13"}}}
steps:
  - plan: {env: {DOCKER_HOST: "unix://__TARGET__/docker.sock"}}
expect: {outcome: error, reason: docker_unavailable, family: platform, exit: 3, says: Docker, deploys: 0, ledger: []}
