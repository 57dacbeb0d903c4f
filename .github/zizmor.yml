rules:
  unpinned-uses:
    config:
      policies:
        # Our own major tag is what users write; `release-sentinel init --pin` replaces it with a commit.
        OWNER/release-sentinel/*: ref-pin
        "*": hash-pin
