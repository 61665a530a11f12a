"""Tables: reading them, and the features, groups and samples in them."""
