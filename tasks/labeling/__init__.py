"""Loading a model and labeling text with it."""
