#!/bin/sh
# Deploys one part of each named folder. Everything that it serves is damaged until it has got past the test's cue.
set -eu
part=$1
shift
site=__TARGET__/$SENTINEL_ENVIRONMENT
for folder in "$@"; do
  echo damaged >"$site/$folder.$part"
done
# shellcheck source=/dev/null
. ./cue
for folder in "$@"; do
  read -r built <"out/$folder/built"
  echo "$built $DEFINITION" >"$site/$folder.$part"
done
