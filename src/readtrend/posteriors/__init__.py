"""Genotype posteriors, and what is drawn from them for each variant."""
