"""Who the people are: ancestry, kinship, contamination and sex."""
