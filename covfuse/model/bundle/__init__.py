"""A model on disk or on the Hub: its weights, settings and record."""
