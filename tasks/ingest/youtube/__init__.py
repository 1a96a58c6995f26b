"""Video titles from the YouTube Data API."""
