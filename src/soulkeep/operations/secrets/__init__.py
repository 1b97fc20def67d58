"""Listing, allowing and redacting credentials, and keeping them off remotes."""
