"""Groups known only as probabilities: two estimators, each right under its own assumption."""
