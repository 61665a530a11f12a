"""The fairness checks, one to a file."""
