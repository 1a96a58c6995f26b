"""The parts of a classifier, which score the standards for a text, and how their scores are combined."""
