"""The command line."""

# Exit statuses beside 0.
FINDINGS, COULD_NOT_RUN = 1, 2
