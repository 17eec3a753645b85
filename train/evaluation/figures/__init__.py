"""Turns outcomes into figures, each with its interval and its counts."""
