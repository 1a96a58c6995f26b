"""The views, which put text out."""
