"""The work of each stage, as plain functions that know nothing of Prefect. Internal."""
