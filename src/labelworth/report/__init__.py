"""The report: one page that needs no other file, and the views that DVC shows."""
