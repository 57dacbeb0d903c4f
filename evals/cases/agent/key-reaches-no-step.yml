situation: A gate, a build and a deploy step each fail if the model's key is in their environment.
files:
  no-key.sh: "#!/bin/sh\n! env | grep -i 'model.key'\n"
config:
  gates: {keyless: {argv: [./no-key.sh]}}
  builds: {site: {setup: [[./no-key.sh]]}}
  environments: {sandbox: {deploy: [{argv: [./deploy.sh], setup: [[./no-key.sh]], secrets: [DEPLOY_TOKEN]}]}}
model: []
steps: [approved, release, record]
expect: {outcome: released, deploys: 1, ledger: [started, released], denied: []}
