"""Proposing, approving and rejecting changes to what the policy protects."""
