"""The stages that the rules call, and the config that steers them."""
