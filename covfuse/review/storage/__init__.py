"""A review session on disk."""
