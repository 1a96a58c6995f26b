"""Reading a project's sources into the lake, and cleaning their rows."""
