"""The commands, which take arguments in."""
