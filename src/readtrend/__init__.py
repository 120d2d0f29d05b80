"""Case-control association tests for exomes, straight from the reads."""
