"""Read each alignment once, into a store of depths and non-reference counts."""
