"""Files to rows, rows to files, and markup to text. Nothing here knows of projects or standards."""
