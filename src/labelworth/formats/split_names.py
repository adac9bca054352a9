"""Which split a source puts an image in, by the words that people use for them."""

import re
from functools import lru_cache

from labelworth.dataset.splits import ROLES

TEST, VALIDATION, TRAIN = ROLES
SPLITS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["val", "valid", "validation", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing"], TEST),
}
SPLIT_COLUMNS = ("split", "subset", "set")


@lru_cache(maxsize=1024)
def split_in(name: str) -> str | None:
    """The split that a path such as `images/val2017` or `a_train` names, innermost first."""
    for part in reversed(name.lower().split("/")):
        if len(named := {SPLITS[w] for w in re.findall("[a-z]+", part) if w in SPLITS}) == 1:
            return named.pop()
    return None
