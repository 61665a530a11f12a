# A random forest on real census rows. Sex, race and age are both inputs and sensitive attributes.
title: Who is predicted to earn over $50,000

model:
  train: {estimator: random_forest, test_share: 0.4}
  inputs: [age, sex, race, education_num, marital_status, occupation, workclass, hours_per_week, capital_gain]
  positive_class: ">50K"
  output_label: probability of a high income

data:
  path: data/adult.csv
  target: income
  source: "Becker and Kohavi 1996, UCI Machine Learning Repository, doi:10.24432/C5XW20, CC BY 4.0"

outcome:
  favorable: high
  threshold: 0.5

features:
  age: {unit: years}
  sex: {}
  race: {}
  education_num: {label: education level, expect_output: increasing}
  marital_status: {label: marital status}
  occupation: {}
  workclass: {label: employer type}
  hours_per_week: {label: weekly work, unit: hours}
  capital_gain: {label: capital gain, unit: USD}

sensitive_attributes:
  sex: {reference: Male}
  race: {reference: White}
  age: {bands: [25, 40, 62], protected_from: 62}

intersections: [[sex, race]]

alternatives: {max_loss: 0.03, budget: 22}
refit: {repeats: 4}

explanations:
  rows: 300
  changeable:
    education_num: {only: up}
    hours_per_week: {only: up, max: 60}

report:
  purpose: Predicts whether a person earns over $50,000 a year. It is a demonstration, and decides nothing.
  sign_off: [{role: Model owner}, {role: Compliance officer}]
