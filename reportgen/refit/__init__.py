"""Other fits of the model: a search for a less discriminatory one, and refits on resampled rows."""
