"""Sheets for reviewers, and their decisions."""
