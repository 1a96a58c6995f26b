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
DOWNLOAD_BYTES = 100_000_000

TOO_DEEP = f"nested more than {NESTING} levels deep"
