"""How reads arise from genotypes, and what they show of each person."""
