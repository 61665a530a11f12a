"""Statistics for each group, and the tables that compare groups."""
