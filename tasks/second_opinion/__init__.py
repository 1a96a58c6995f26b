"""Asking a language model (LLM) about the labels in doubt."""
