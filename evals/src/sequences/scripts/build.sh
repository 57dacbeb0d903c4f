#!/bin/sh
# Builds each named folder into out/FOLDER/built: its source, a stamp that no other build has, and this definition.
set -eu
read -r shared <common
for folder in "$@"; do
  read -r one <"$folder/one"
  read -r two <"$folder/two"
  mkdir -p "out/$folder"
  echo "$shared.$one.$two $$ $DEFINITION" >"out/$folder/built"
done
