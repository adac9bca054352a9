"""One module for each DVC stage or command: read the inputs, call, write the outputs."""

STAGES = (
    "check",
    "read",
    "split",
    "corrupt",
    "train_detectors",
    "label_rounds",
    "campaign",
    "audit",
    "explain",
    "score",
    "track",
    "report",
)
"""Each is a module here with a function `run(study)`, and a stage in `dvc.yaml`."""
