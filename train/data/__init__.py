"""Labelled slices and studies: reading, splitting and augmenting them."""
