"""XML is parsed for CVAT and VOC. No entity is expanded, and nothing outside the file is read."""

import io
from collections.abc import Iterator
from typing import Any

from lxml import etree

from council.errors import InputError
from gold.formats.readers.base import Place
from gold.formats.sources import File

Element = etree._Element

_SPACE = b" \t\r\n"
_SAFE_OPTIONS: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
    "remove_blank_text": True,
    "collect_ids": False,
}


def parse(file: File) -> Element:
    try:
        root: Element = etree.fromstring(
            file.read().lstrip(_SPACE), etree.XMLParser(**_SAFE_OPTIONS)
        )
    except etree.XMLSyntaxError as error:
        raise _syntax_error(file, error) from error
    _refuse_entities(file, root)
    return root


def stream(file: File, data: bytes, *tags: str) -> Iterator[Element]:
    """Yield the root's children with these tags.

    Each is emptied after use, to keep a large file small.
    """
    events = etree.iterparse(io.BytesIO(data.lstrip(_SPACE)), tag=tags, **_SAFE_OPTIONS)
    try:
        for n, (_, element) in enumerate(events):
            if n == 0:
                _refuse_entities(file, element)
            if (parent := element.getparent()) is not None and parent.getparent() is None:
                yield element
                element.clear()
    except etree.XMLSyntaxError as error:
        raise _syntax_error(file, error) from error


def _syntax_error(file: File, error: etree.XMLSyntaxError) -> InputError:
    return InputError(file.shown, f"line {error.lineno}", f"bad XML: {error.msg}")


def _refuse_entities(file: File, element: Element) -> None:
    dtd = element.getroottree().docinfo.internalDTD
    if dtd is not None and (dtd.entities() or dtd.system_url):
        raise InputError(file.shown, None, "XML entities are not read. Remove the DOCTYPE")


def place(file: str, element: Element) -> Place:
    return Place(file, f"line {element.sourceline}")


def empty(tag: str) -> Element:
    return etree.Element(tag)


def children(element: Element) -> dict[object, str]:
    """Return the text of each child, by tag."""
    return {child.tag: (child.text or "").strip() for child in element}


def typed(text: str | None) -> str | bool:
    """Return a checkbox's value as true or false. Any other attribute stays text."""
    return {"true": True, "false": False}.get((text or "").lower(), text or "")


def decimal(text: str | None, what: str) -> float:
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        cause = f"{what} is not a number: {text!r}" if text else f"{what} is missing"
        raise ValueError(cause) from None


def decimals(element: Element, *names: str) -> list[float]:
    """Return the numbers in these attributes."""
    return [decimal(element.get(name), name) for name in names]
