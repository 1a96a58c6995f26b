"""The splits, and the corpora of text that training draws on."""
