"""Varies training slices as scanners, viewers and diseases do."""
