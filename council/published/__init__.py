"""The published routes settle an image whole or not at all, under `agreement = "images"`."""
