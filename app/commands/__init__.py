"""The commands, which take arguments in. Each module has an `app` with the commands that `cli.py` lists for it."""
