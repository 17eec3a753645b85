"""Finds the scans in folders and archives, and groups their slices into series."""
