"""Training a project's model: when to, on which rows, and whether the new one replaces the current one."""
