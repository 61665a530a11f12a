# A simulated lender with two planted faults, both of which the report finds:
# approval drops at age 60, and ZIP code stands in for race, which the model never sees.
title: Loan approvals at a simulated lender
profile: us-credit

model:
  train:
    estimator: gradient_boosting
    test_share: 0.5
    params: {max_depth: 2, max_iter: 150}
  inputs: [age, zip, income, debt_ratio, credit_score]
  positive_class: approved
  output_label: chance of approval

data:
  path: data/simulated_lender.csv
  target: decision
  source: Simulated by data/make_simulated_lender.py. No row is a real person.

outcome:
  favorable: high
  threshold: 0.5

features:
  age: {}
  zip: {label: ZIP code, kind: categorical}
  income: {unit: USD, expect_output: increasing}
  debt_ratio: {label: debt ratio, unit: "%", expect_output: decreasing}
  credit_score: {label: credit score, expect_output: increasing}

sensitive_attributes:
  race: {reference: White}
  sex: {reference: Male}
  age: {bands: [40, 62]}

explanations:
  reason_codes:
    R01: {text: Income too low for the debt, inputs: [income, debt_ratio]}
    R02: {text: Credit score too low, inputs: [credit_score]}
  changeable:
    debt_ratio: {only: down, min: 15}
    credit_score: {only: up, max: 720}

alternatives: {max_loss: 0.05, budget: 22, save: true}
refit: {repeats: 5}

report:
  purpose: Approves or denies personal loans, having learned from past decisions.
