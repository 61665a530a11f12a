# Release 0.1.0 made report.pdf from this folder. Never edit or regenerate its files. The rows are simulated.
title: A simulated lender
model: {callable: "scoring.py:predict", inputs: [income, age, region], positive_class: 1}
data: {path: rows.csv, target: repaid}
outcome: {favorable: high, threshold: 0.5}
features: [income]
sensitive_attributes:
  sex: {reference: M}
  age: {bands: [62], protected: high, protected_from: 62}
effects: {grid_points: 6, ale_bins: 8, interaction_features: 0}
dispositions:
  - {finding: adverse_trend/age/*, decision: accepted, by: Model Risk, reason: Reviewed., expires: 2027-06-30}
  - {finding: proxy/sex/region/*, decision: to_fix, by: Model Risk, reason: Region is to be dropped.}
  - {finding: proxy/race/*, decision: disputed, by: Model Risk, reason: Matches nothing.}
gate: {fail_on: [flagged]}
report:
  sign_off: [{role: Compliance officer}]
execution: {jobs: 1}
