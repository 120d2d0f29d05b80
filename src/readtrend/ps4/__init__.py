"""PS4-LRCalc: case-control evidence for classifying one variant."""
