"""What the agent writes down. Each function returns a result and prints nothing."""
