"""Labeling a project's items, a file or one text."""
