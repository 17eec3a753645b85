"""The default recipe: lung finder, gate, lesion evidence, and a fusion that rises with it."""
