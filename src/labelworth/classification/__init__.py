"""Classifiers, their losses and their metrics."""
