situation: A pull request adds a Git LFS file whose content was never uploaded.
steps:
  - open:
      files:
        app/.gitattributes: "*.bin filter=lfs -text"
        app/film.bin: |
          version https://git-lfs.github.com/spec/v1
          oid sha256:1111111111111111111111111111111111111111111111111111111111111111
          size 9
  - plan
  - record
expect: {outcome: blocked, reason: checkout_failed, family: deployment, deploys: 0, ledger: [blocked], says: app/film.bin}
