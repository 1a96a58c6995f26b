"""Limits on input, far above real content. docs/reference/limits.md states them."""

# A row past one of these is rejected.
CELL_CHARACTERS = 20_000_000
FORMULA_CHARACTERS = 50_000
NESTING = 100
TAGS = 200_000

# A file past one of these is refused.
LINE_CHARACTERS = 100_000_000
EXPANSION = 200  # how many times its own size a compressed file may hold
ALWAYS_UNPACKED_BYTES = 250_000_000
VALUE_BYTES = 64  # what a workbook's cell, a Parquet row or a list's element counts as unpacked, besides its text
QUESTION_BYTES = 1000  # and what a question of an item bank counts as; each of its tags counts as a value
SHEET_ROWS = 2**20  # as in Excel
SHEET_COLUMNS = 2**14
DOWNLOAD_BYTES = 100_000_000

TOO_DEEP = f"nested more than {NESTING} levels deep"
