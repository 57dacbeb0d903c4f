#!/bin/sh
# Copies dist to the target, and notes in its log what the ledger held at that moment.
set -eu
target=__TARGET__
site=$target/$SENTINEL_ENVIRONMENT
read -r ledger <__GIT_DIR__/refs/heads/sentinel/ledger || ledger=none
echo "begin $$ $SENTINEL_ENVIRONMENT $SENTINEL_COMMIT $SENTINEL_DIGEST $ledger" >>"$target/deploys.log"
trap 'echo "end $$" >>"$target/deploys.log"' EXIT
echo "deploying with $DEPLOY_TOKEN"
while [ -e "$target/hold" ]; do sleep 0.05; done

# A change brings one of these two files to make its own deploy go wrong.
# shellcheck source=/dev/null
[ ! -e app/before-deploy.sh ] || . app/before-deploy.sh
rm -rf "$site"
cp -R dist "$site"
echo "$SENTINEL_COMMIT" >"$site/version"
# shellcheck source=/dev/null
[ ! -e app/after-deploy.sh ] || . app/after-deploy.sh
