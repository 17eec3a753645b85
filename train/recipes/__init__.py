"""The ways to train a model, and what they share."""
