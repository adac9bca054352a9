"""Label tables, box geometry, images and splits. Nothing here imports torch."""
