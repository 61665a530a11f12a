"""Interventional Shapley values over the user's own inputs: exact where they can be, else sampled."""
