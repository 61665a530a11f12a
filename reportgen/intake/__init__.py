"""From a spec to a scored table: reading the data, loading the model and matching one to the other."""
