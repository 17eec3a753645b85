"""Makes a review session from scans and their truth."""
