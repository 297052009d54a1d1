"""Building XML documents."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from waysay._text import printable


def add(parent: Element, path: str, text: str | None = None, **attributes: str) -> Element:
    """Append a chain of new elements, such as "LineStyle/color", and return the innermost."""
    for tag in path.split("/"):
        parent = ElementTree.SubElement(parent, tag)
    parent.attrib.update(attributes)
    parent.text = text and printable(text)
    return parent


def to_bytes(root: Element) -> bytes:
    """Return a whole document in UTF-8."""
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n"
