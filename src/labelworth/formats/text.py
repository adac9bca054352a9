"""From a file to text, JSON or XML. A ValueError says why a file is none of them."""

import json
import math
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from bs4.dammit import EncodingDetector, UnicodeDammit

from labelworth.dataset.limits import bounded

_TAG_OR_COMMENT = re.compile(r"<!--.*?-->|<(?![?!])(?:[\w.-]+:)?([\w.-]+)", re.DOTALL)


def read_text(path: Path) -> str:
    """Unicode, or what an XML file declares, or Windows' Western encoding. Lines end in `\\n`."""
    content = bounded(path).read_bytes() or b"\n"  # the decoder warns of an empty file
    encodings = ["utf-8", EncodingDetector.find_declared_encoding(content[:200]) or "", "cp1252"]
    text = UnicodeDammit(content, user_encodings=[*filter(None, encodings)]).unicode_markup
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def load_json(path: Path) -> Any:
    """Without the image that LabelMe embeds, since a whole set's would not fit in memory."""
    document = json.loads(read_text(path))
    if isinstance(document, dict):
        document.pop("imageData", None)
    return document


def root_tag(path: Path) -> str:
    """What kind of XML a file holds, without the memory that its tree takes."""
    for match in _TAG_OR_COMMENT.finditer(read_text(path)):
        if match[1]:
            return match[1]
    raise ValueError("holds no XML")


def load_xml(path: Path) -> Element:
    """Without namespaces, which some tools add and no format needs."""
    text = read_text(path).lstrip()
    root = ElementTree.fromstring(text)
    if "xmlns" in text:
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
    return root


def as_text(value: Any) -> str:
    """The same text for 7, 7.0 and "7", which converters and spreadsheets mix in one file."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def number(value: Any, name: str) -> float:
    """A finite number, or a ValueError that names the field. Its decimal mark may be a comma."""
    try:
        result = float(value.replace(",", ".") if isinstance(value, str) else value)
        if math.isfinite(result):
            return result
    except TypeError, ValueError, OverflowError:
        pass
    raise ValueError(
        f"{name} is missing" if value in (None, "") else f"{name} is {value!r}, not a number"
    )
