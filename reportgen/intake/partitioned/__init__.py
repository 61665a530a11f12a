"""A Parquet folder too large to gather: each partition is scored and counted where it lies."""
