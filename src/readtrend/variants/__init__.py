"""Choose the sites of each gene, and say which masks they may enter."""
