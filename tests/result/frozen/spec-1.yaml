# Frozen: every later version must read this file as it stands. The rows are simulated.
version: 1
title: A simulated lender
profile: us-credit
model:
  callable: scoring.py:predict
  inputs: [age, income, region]
  task: classification
  output: probability
  positive_class: "yes"
data: {path: rows.csv, target: repaid, weight: w}
outcome: {favorable: high, threshold: 0.5}
features:
  age: {ale_edges: [20, 40, 59, 60, 74]}
  income: {label: Annual income, unit: kUSD, expect_output: increasing, grid: [20, 50, 80], special: [-999]}
  region: {kind: categorical}
sensitive_attributes:
  sex: {reference: M, unknown: [Declined]}
  age: {bands: [62], protected: high, protected_from: 62}
intersections: [[sex, age]]
pairs: [[region, income]]
effects: {grid_points: 5, ale_bins: 5, sample_rows: all, scale: probability, importance_curves: true}
checks:
  outcome_disparity: {min_ratio: 0.9, source: Policy FL-3}
dispositions:
  - {finding: proxy/sex/region/*, decision: accepted, by: Model Risk, reason: Reviewed., expires: 2027-06-30}
  - {finding: proxy/race/*, decision: to_fix, by: Model Risk, reason: Matches nothing.}
gate: {fail_on: [{status: flagged, min_severity: medium}]}
report:
  formats: [html, pdf]
  paper: a4
  date: 2026-12-01
  logo: logo.png
  notes: {summary: A note.}
  sign_off: [{role: Compliance officer}]
execution: {jobs: 1}
seed: 0
