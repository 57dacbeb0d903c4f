name: Upload an artifact
description: Stands in for actions/upload-artifact, which act cannot fetch offline.
inputs:
  name: {description: The artifact's name}
  path: {description: A folder or a pattern}
  if-no-files-found: {description: Ignored}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: "${{ inputs.name }}", SOURCE: "${{ inputs.path }}"}
      run: |
        mkdir -p "$STORE/artifacts/$NAME"
        [[ -d $SOURCE ]] && SOURCE="$SOURCE/*"
        shopt -s nullglob
        for path in $SOURCE; do cp -r --no-preserve=mode "$path" "$STORE/artifacts/$NAME"; done
