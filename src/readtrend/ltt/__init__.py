"""The linear trend test allowing for error, LTTae,NGS."""
