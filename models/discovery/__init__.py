"""The screen: a cheap reading of every word, which picks the few that are worth a real test."""
