"""Finds the changing words that nobody listed: remember, screen, test, rank."""
