name: Download artifacts
description: Stands in for actions/download-artifact, which act cannot fetch offline.
inputs:
  name: {description: The artifact's name}
  pattern: {description: The artifacts' names}
  merge-multiple: {description: Always done}
  path: {description: The folder to fill}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAMES: "${{ inputs.name || inputs.pattern }}", TARGET: "${{ inputs.path }}"}
      run: |
        # Here all jobs share one workspace, so what the last job left is put aside for the test to look at.
        mkdir -p "$STORE/left/$GITHUB_JOB"
        find . -mindepth 1 -maxdepth 1 -exec mv {} "$STORE/left/$GITHUB_JOB" ';'
        mkdir "$TARGET"
        for artifact in "$STORE"/artifacts/$NAMES; do cp -r "$artifact/." "$TARGET"; done
        chown -R --reference=. "$TARGET"
