"""Summaries of a project, for people and for scripts."""
