#!/bin/sh
set -eu
cp -R app dist
# No two builds are alike, so a rebuild cannot pass for the approved one.
date +%s%N >dist/build
