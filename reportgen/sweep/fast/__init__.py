"""Faster ways to the same answers as the plain sweep, each checked against the model as it runs."""
