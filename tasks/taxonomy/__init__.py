"""The standards' wording and prerequisite links, built in or read from official files."""
