"""The key of each class. It depends only on the classes before, so it never changes."""

from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase

KEYS = "1234567890" + ascii_lowercase + ascii_uppercase


def class_keys(first: Sequence[str], later: Sequence[str]) -> dict[str, str]:
    """A class named by one digit or letter gets that key if it is free. Past the last key, ""."""
    keys, free = dict[str, str](), list(KEYS)
    for name in [*sorted(first, key=lambda name: name.lower() not in free), *later]:
        if name not in keys:
            keys[name] = name.lower() if name.lower() in free else "".join(free[:1])
            free = [key for key in free if key != keys[name]]
    return keys
