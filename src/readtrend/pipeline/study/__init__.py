"""Read and check the inputs of a study."""
