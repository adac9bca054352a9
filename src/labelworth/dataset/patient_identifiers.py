"""Comparison of patient identifiers, which anonymizers often replace with a constant."""

import re

_PLACEHOLDER_WORD = (
    "anon|anonym(?:e|ous|i[sz]ed|i[sz]ation|i[sz]er|isiert)?|deid(?:entified)?|hidden|masked"
    "|redacted|removed|deleted|withheld|confidential|private|unknown|unk|unnamed|unspecified"
    "|undefined|unidentified|missing|empty|blank|none|null|nil|nan|na|no|not|available|applicable"
    "|provided|specified|given|default|dummy|test|patient|subject|first|last|name|id|value"
    "|johndoe|janedoe|doejohn|doejane|x"
)
_PLACEHOLDER = re.compile(f"(?:{_PLACEHOLDER_WORD})*|0+|9{{5,}}|123456(?:7|78|789|7890)?")


def normalize_identifier(value: object) -> str | None:
    """`value` without case, surrounding spaces and empty trailing name components.

    Returns None for an empty value or a placeholder. A pseudonym such as `Anon^017` is neither.
    """
    text = "" if value is None else str(value).casefold()
    if text.strip() == "-1" or _PLACEHOLDER.fullmatch("".join(filter(str.isalnum, text))):
        return None
    return "^".join(component.strip() for component in text.split("^")).rstrip("^=")
