"""The one place that asks the model what-if questions."""
