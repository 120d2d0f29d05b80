"""LTTae,NGS as published: the appendix of Kim et al., Human Heredity 2012."""
