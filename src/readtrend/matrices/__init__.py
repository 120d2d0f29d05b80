"""Assemble alternate and total reads, site by person."""
