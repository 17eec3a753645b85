"""From a slice to what the backbones see. Training and serving share it."""
