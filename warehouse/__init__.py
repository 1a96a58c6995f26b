"""The Parquet lake, and publishing it to DuckDB. Internal."""
