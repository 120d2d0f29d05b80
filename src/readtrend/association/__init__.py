"""From evidence and a trait to scores, and from scores to p-values and effects."""
