"""Splits, and the text that training draws on."""
