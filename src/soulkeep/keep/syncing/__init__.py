"""`sync`: bringing the work of several machines together."""
