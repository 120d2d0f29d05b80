"""Summaries of studies, and the tests of several studies together."""
