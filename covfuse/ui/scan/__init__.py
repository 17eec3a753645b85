"""The "Read a scan" tab and `/predict`: uploads, their scoring and their downloads."""
