"""SKAT, CMAT and the null distributions that the tests share."""
