# Regression, with the model as a plain function. One fault is planted: experience pays less for women.
title: Pay offers at a simulated employer

model:
  callable: pay_model.py:predict
  inputs: [experience, education, department, rating, sex]
  task: regression
  output_label: hourly pay offered
  output_unit: USD

data:
  path: data/simulated_pay.csv
  target: hourly_pay
  source: Simulated by data/make_simulated_pay.py. No row is a real person.

outcome:
  favorable: high

features:
  experience: {unit: years, expect_output: increasing}
  education: {unit: years, expect_output: increasing}
  department: {}
  rating: {label: performance rating}
  sex: {}

sensitive_attributes:
  sex: {reference: Male}

effects:
  importance_curves: true

report:
  purpose: Suggests the hourly pay to offer.
