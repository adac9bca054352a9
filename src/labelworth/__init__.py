"""What expert labels are worth: box-noise and active-labeling studies on your own images."""

import os

# Patients' data stays on the machine. Each library reads its switch when it is imported.
os.environ.update(
    DVC_NO_ANALYTICS="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    MLFLOW_DISABLE_TELEMETRY="true",
    RAY_USAGE_STATS_ENABLED="0",
)
