"""Join the shards into the result tables."""
