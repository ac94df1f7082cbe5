# Model-labelled cases to run after an edit: deposits now take 21 days, and the page on parking permits is gone.
#   supportcrawl crawl harbor && supportcrawl gate harbor --gold policies/gold/harbor-after-edit.yaml
- id: new-deposit-period
  question: When do I get my deposit back after moving out?
  tenant: harbor
  expected: /help/deposits
  expected_text: within 21 days
  forbidden_text: within 30 days

- id: withdrawn-permits
  question: How do I get a paper parking permit for a guest?
  tenant: harbor
  forbidden: /help/parking-permits
