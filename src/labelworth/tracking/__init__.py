"""MLflow, as a view of the records. The only package that imports it."""
