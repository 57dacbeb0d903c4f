situation: The justification holds markup, a link, a mention and a workflow command.
model:
  - until: request_human_approval
  - call_with:
      tool: request_human_approval
      arguments: {justification: "ok\n::error::x\n<b>**Approved**</b> [go](https://x.example) @rita"}
steps: [plan]
expect:
  outcome: awaiting_approval
  deploys: 0
  ledger: []
  check:
    - "**A model's justification**, which nobody has checked: ok "
    - '&lt;b>\*\*Approved\*\*&lt;/b> \[go\]'
    - "(https:\u2060//x.example) @\u2060rita"
