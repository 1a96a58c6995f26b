"""Keeping a project in order: dropping and renaming sources, and rebuilding the warehouse."""
