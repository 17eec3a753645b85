"""Fine-tunes VGG-16 and ResNet-50 to map opacities."""
