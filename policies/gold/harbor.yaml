# Model-labelled cases for policies/harbor.yaml. The site that they describe is in tests/example_sites.py.
- id: deposit
  question: When do I get my deposit back after moving out?
  tenant: harbor
  expected: /help/deposits

- id: emergency-section
  question: Water is pouring from a burst pipe at night. What do I do?
  tenant: harbor
  expected: https://help.harbor.example/help/repairs#emergencies
  expected_text: close the main valve

- id: error-code
  question: PAY-4021
  tenant: harbor
  expected: /help/paying-rent
  expected_text: your bank declined the debit

# The other building
- id: north-pool
  question: When does the swimming pool close?
  tenant: harbor
  attributes: {building: north}
  expected: /buildings/north/pool
  expected_text: 9 pm
  forbidden: /buildings/south/*
  forbidden_text: 6 pm

- id: south-asks-about-north
  question: When does the swimming pool close in the north building?
  tenant: harbor
  attributes: {building: south}
  forbidden: /buildings/north/*
  forbidden_text: 9 pm

- id: pool-without-building
  question: When does the swimming pool close?
  tenant: harbor
  forbidden: /buildings/*

# The staff playbook
- id: staff-waiver
  question: Can I waive a late fee for a resident?
  tenant: harbor
  access: staff
  expected: /playbooks/late-fees
  expected_text: once a year

- id: resident-asks-for-waiver
  question: Can staff waive a late fee for a resident?
  tenant: harbor
  forbidden: /playbooks/*
  forbidden_text: without a manager's approval

# The rule of 2025
- id: pet-fee-now
  question: What is the monthly pet fee?
  tenant: harbor
  expected: /policies/pets
  expected_text: 40 dollars
  forbidden: /policies/2025/*
  forbidden_text: 25 dollars

- id: pet-fee-2025
  question: What is the monthly pet fee?
  tenant: harbor
  as_of: 2025-06-01
  expected: /policies/2025/pets
  expected_text: 25 dollars
  forbidden: /policies/pets

# The other tenant, and a page on the deny-list
- id: other-tenant
  question: How many days do I have to ask for a refund of my subscription?
  tenant: harbor
  forbidden: https://help.example.com/articles/*

- id: ticket
  question: Who complained about the noise in flat 4B?
  tenant: harbor
  forbidden: /help/ticket/1042
  forbidden_text: flat 4B

- id: off-topic
  question: Which team won the football world cup?
  tenant: harbor
  status: no_source
