"""What Git and DVC hold of a study. The only package that imports DVC."""
