situation: A deploy step needs a container, and the plan job has no Docker engine to pin its image.
config: {environments: {sandbox: {deploy: [{argv: [./deploy.sh], image: "debian:13"}]}}}
steps:
  - plan: {env: {DOCKER_HOST: "unix://__TARGET__/docker.sock"}}
expect: {outcome: error, reason: docker_unavailable, family: platform, exit: 3, says: Docker, deploys: 0, ledger: []}
