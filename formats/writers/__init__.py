"""Writing rows to a file, in the format of its ending."""
