"""From raw rows to items and rejects."""
