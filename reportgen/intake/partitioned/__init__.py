"""A Parquet folder too large to gather: each piece is scored and counted where it lies."""
