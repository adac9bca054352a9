"""The first paper's results, for YOLOv5x on 1,746 bitewings with calculus. Other data than ours."""

import pandas as pd

PUBLISHED = pd.DataFrame(
    [
        ("consistent", 1.0, "accurate", 0.77, 0.01, ""),
        ("consistent", 0.8, "accurate", None, None, "lower, p = 0.008"),
        ("consistent", 2.0, "accurate", 0.24, 0.05, "lower, p = 0.008"),
        ("consistent", 6.0, "noisy", None, None, "higher, p = 0.02"),
        ("consistent", 60.0, "noisy", None, None, "p = 0.15"),
        # Its abstract says 70,000%, which is off its grid. 70 is the level that follows 60.
        ("consistent", 70.0, "noisy", 0.75, 0.01, "lower, p < 0.05"),
        ("inconsistent", 0.2, "noisy", 0.74, 0.02, "lower, p = 0.008"),
        ("inconsistent", 0.3, "accurate", 0.76, 0.01, "lower, p = 0.03"),
    ],
    columns=["kind", "level", "test_labels", "published", "published_sd", "finding"],
)
