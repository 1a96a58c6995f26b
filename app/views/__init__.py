"""Prints the commands' results for people. With --json, a command prints the same result as data."""
