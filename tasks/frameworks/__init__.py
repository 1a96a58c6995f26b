"""A user's own framework and crosswalk, read from their files."""
