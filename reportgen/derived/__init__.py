"""Inputs that follow from other columns: their formulas, and the search for undeclared ones."""
