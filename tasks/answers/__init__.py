"""Scoring free-text answers against reference answers."""
