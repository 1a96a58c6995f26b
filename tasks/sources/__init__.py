"""Reading users' files into raw shards."""
