"""Claims of finished work, and the receipts that back them."""
