"""The search for relations that the spec does not declare. Whatever it finds holds in every row."""
