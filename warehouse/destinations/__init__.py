"""Keeping a table of the items' labels up to date in a user's database."""
