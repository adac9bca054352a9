"""Whether a table's commas and full stops mark decimals or thousands."""

import re
from collections.abc import Iterable

_COULD_GROUP = re.compile(r"-?[1-9]\d?[.,]\d{3}")
"""Such as 1,234: a thousand pixels and more, or little more than one."""
_SPACES = " \u00a0\u202f'"


def plain_numbers(cells: Iterable[str], separator: str) -> dict[int, int | None]:
    """A table for `str.translate` that turns these cells into numbers that `float` reads.

    One cell that can only hold a decimal settles the mark for all. Without one, a full stop is a
    decimal point unless the table has semicolons. Anything else is a ValueError.
    """
    decimal: set[str] = set()
    doubtful: dict[str, str] = {}
    for cell in cells:
        if (place := max(cell.rfind(","), cell.rfind("."))) >= 0:
            if _COULD_GROUP.fullmatch(cell):
                doubtful.setdefault(cell[place], cell)
            else:
                decimal.add(cell[place])
    if not decimal and separator != ";" and "," not in doubtful:
        decimal = {"."}
    if len(decimal) > 1:
        raise ValueError("has both decimal points and decimal commas; use one of them")
    if doubtful and not decimal:
        cell = next(iter(doubtful.values()))
        raise ValueError(
            f"'{cell}' could be {re.sub('[.,]', '', cell)} or {cell.replace(',', '.')}; "
            "save the table without separators for thousands, or with two decimals"
        )
    grouping = "." if decimal == {","} else ","
    return str.maketrans("", "", grouping + _SPACES)
