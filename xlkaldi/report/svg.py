"""Building SVG pictures."""

from xml.etree.ElementTree import Element, SubElement


def canvas(width: int, height: int) -> Element:
    style = "font: 13px sans-serif; background: white"
    return Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height), style=style)


def draw(parent: Element, tag: str, text: str | None = None, **attributes: str | float) -> Element:
    """Add an element to `parent`. An underscore in an attribute's name stands for a hyphen."""
    element = SubElement(parent, tag)
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), value if isinstance(value, str) else f"{value:g}")
    element.text = text
    return element
