# Recorded scores and no model: the tables of New York City's Local Law 144, on simulated applicants.
# The planted fault is at an intersection, and the table for sex alone hides it.
title: Bias audit of a simulated résumé screener
profile: nyc-ll144

model:
  score_column: score
  output: score

data:
  path: data/hiring_scores.csv
  source: Simulated by data/make_hiring_scores.py. No row is a real person.

# With no threshold, the rates are scoring rates: the share above the median score.
outcome:
  favorable: high

sensitive_attributes:
  sex: {unknown: [Declined]}
  race_ethnicity: {label: race and ethnicity, unknown: [Declined]}
intersections: [[sex, race_ethnicity]]

report:
  paper: letter
  purpose: Scores résumés from 0 to 100 for recruiters.
