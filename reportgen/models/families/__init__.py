"""One module per model library, each of which describes that library's objects as a Model."""
