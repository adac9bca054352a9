"""Detectors and their metrics."""
