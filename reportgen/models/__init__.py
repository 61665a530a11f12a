"""Models of every family, behind one Predictor."""
