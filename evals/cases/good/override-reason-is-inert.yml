situation: The reason for an override holds markup, a mention, a workflow command and a token.
config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2999-01-01, reason: Stocktaking, overridable: true}]}}}
steps:
  - open
  - run: {inputs: {override: "<b>now</b> @team\r\n::error::x\n# __CREDENTIAL__"}}
  - approved
  - release
expect:
  outcome: released
  deploys: 1
  ledger: [started, released]
  comment: "The reason given: &lt;b>now&lt;/b> @\u2060team"
  receipt: {/plan/freeze_override/reason: "<b>now</b> @team ::error::x # ***"}
