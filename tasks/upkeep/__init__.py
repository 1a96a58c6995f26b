"""Keeping a project in order: retention, dropping and renaming sources, rebuilding the warehouse."""
