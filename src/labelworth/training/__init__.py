"""The one training loop and what feeds it. Nothing here imports MLflow or DVC."""
