situation: Our comment is found and updated behind a hundred others.
steps:
  - comment: {by: mallory, body: Are we there yet?, times: 101}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released], comments: 1}
