"""Labeling archives into a project, beside its nightly runs."""
