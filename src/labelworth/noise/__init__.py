"""The box-noise study: noisy versions of accurate boxes, and what they cost."""
