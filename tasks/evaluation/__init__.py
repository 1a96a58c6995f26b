"""Measuring a model against reference labels."""
