"""The active-labeling study: which images to label next, and what that gains."""
