"""The one definition of the config."""
