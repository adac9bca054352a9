"""A seeded synthetic sample for both studies, drawn from shapes and noise. It shows no patient."""

from labelworth.sample.files import MARKER, write_sample

__all__ = ["MARKER", "write_sample"]
