"""A reader for each file format. `readers.py` chooses among them."""
