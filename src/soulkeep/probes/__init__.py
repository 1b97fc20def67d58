"""Tests for identity: questions put to the agent as it is in a commit. They are advice only."""
