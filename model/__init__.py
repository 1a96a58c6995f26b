"""A labeling model: fit it from examples, save it, load it from its folder alone, and predict."""
