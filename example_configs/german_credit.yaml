# Real loans from the German credit data, under the US credit profile, which adds the comparison at age 62.
# With 500 rows held out, much is inconclusive, and the report says so.
title: Credit risk on the German credit data
profile: us-credit

model:
  train: {estimator: linear, test_share: 0.5}
  inputs: [age, checking_account, savings, credit_history, duration_months, credit_amount, installment_rate,
           employed_since, housing]
  positive_class: Bad
  output_label: probability of bad credit

data:
  path: data/german_credit.csv
  target: credit_risk
  source: "Hofmann 1994, UCI Machine Learning Repository, doi:10.24432/C5NC77, CC BY 4.0"

outcome:
  favorable: low
  threshold: 0.3

features:
  age: {}
  checking_account: {label: checking account}
  savings: {}
  credit_history: {label: credit history}
  duration_months: {label: duration, unit: months, expect_output: increasing}
  credit_amount: {label: amount, unit: DM}
  installment_rate: {label: installment rate}
  employed_since: {label: time in job}
  housing: {}

# The data's coding of sex is known to be wrong, so only age is audited.
sensitive_attributes:
  age: {bands: [26, 40, 62]}

report:
  purpose: Declines a loan when the probability of bad credit is 30% or more.
