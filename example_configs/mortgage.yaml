# A simulated mortgage lender that does not record race, with three things planted in it:
# the model marks down poorer areas, though they default no more often; underwriters decline
# Black applicants whom the model approves; and debts rise in the last quarter.
title: Mortgage decisions at a simulated lender
profile: us-credit

model:
  callable: mortgage_model.py:predict
  inputs: [credit_score, dti, ltv, area_income]
  positive_class: 1
  output_label: risk of default

data:
  path: data/simulated_mortgages.csv
  source: Simulated by data/make_simulated_mortgages.py. No row is a real person.
  target: defaulted
  segment: product
  period: {column: applied_on, every: quarter}
  decision: {column: action, favorable: approved}

outcome:
  favorable: low
  thresholds: {Conventional: 0.08, FHA: 0.12}

features:
  credit_score: {label: credit score, expect_output: decreasing}
  dti: {label: debt to income, unit: "%", expect_output: increasing}
  ltv: {label: loan to value, unit: "%", expect_output: increasing}
  area_income: {label: area income, unit: "%"}   # of the region's median

sensitive_attributes:
  race:
    probabilities: {White: p_white, Black: p_black, Hispanic: p_hispanic, Asian: p_asian}
    reference: White
  sex: {reference: Male}

controls: [credit_score, dti, ltv, product]

report:
  purpose: Recommends approving or denying mortgage applications. Underwriters may override it.
