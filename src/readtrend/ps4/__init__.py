"""PS4-LRCalc (Rowlands et al., Journal of Medical Genetics 2024): clinical evidence from counts."""
