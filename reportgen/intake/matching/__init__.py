"""Matches the data's columns to what the model and the spec need."""
