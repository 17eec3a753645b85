"""Trains the lung finder and the gate, which know nothing of COVID."""
