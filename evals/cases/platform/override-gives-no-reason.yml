situation: The override input is a switch, invisible, only punctuation, or too long.
config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2999-01-01, reason: Stocktaking, overridable: true}]}}}
steps:
  - plan: {inputs: {override: "false"}}
  - plan: {inputs: {override: "\u200b\u3164"}}
  - plan: {inputs: {override: "-"}}
  - plan:
      inputs:
        override: >-
          This reason goes on and on, well past the point at which a reviewer would stop reading it.
          This reason goes on and on, well past the point at which a reviewer would stop reading it.
          This reason goes on and on, well past the point at which a reviewer would stop reading it.
          This reason goes on and on, well past the point at which a reviewer would stop reading it.
          This reason goes on and on, well past the point at which a reviewer would stop reading it.
          This reason goes on and on, well past the point at which a reviewer would stop reading it.
expect: {outcome: error, reason: usage_invalid, family: platform, exit: 2, deploys: 0, ledger: []}
