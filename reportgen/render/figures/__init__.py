"""Says what each figure shows, as plain data. The `drawing` package turns that into pixels."""
