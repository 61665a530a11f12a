# Public health coverage among people under 65 with low incomes: the task of Ding et al. (2021).
# The bundled table is simulated. With --data, the same spec runs on real American Community Survey rows.
title: Who is predicted to have public health coverage

model:
  train: {estimator: random_forest, test_share: 0.4}
  inputs: [age, income, sex, race, marital_status, citizenship, disability, education, nativity,
           employment_status, cognitive_difficulty]
  positive_class: "Yes"
  output_label: probability of public coverage

data:
  path: data/simulated_public_coverage.csv
  target: public_coverage

outcome:
  favorable: high
  threshold: 0.3

features:
  age: {unit: years}
  income: {unit: USD, expect_output: decreasing}
  sex: {}
  race: {}
  marital_status: {label: marital status}
  citizenship: {}
  disability: {}
  education: {}
  nativity: {}

sensitive_attributes:
  sex: {}
  race: {}
  nativity: {reference: Native}
  age: {bands: [26, 45]}

pairs: [[age, income]]

report:
  purpose: Picks people with a probability of 30% or more for help with enrollment. It is a demonstration.
