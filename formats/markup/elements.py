"""What the readers of HTML and of the math notations inside it share."""

from collections.abc import Callable, Iterator

from bs4 import Tag
from bs4.element import PageElement, PreformattedString

Render = Callable[[PageElement], str]
# Spells an element, given the function that spells its children.
Rule = Callable[[Tag, Render], str]


def local_name(node: PageElement) -> str:
    return node.name.rpartition(":")[2] if isinstance(node, Tag) else ""


def classes_of(tag: Tag) -> list[str]:
    return [name.lower() for name in tag.get_attribute_list("class") if name]


def style_of(tag: Tag) -> str:
    return "".join(str(tag.get("style") or "").lower().split())


def parts(tag: Tag) -> list[PageElement]:
    """An element's children, without comments and the white space that only lays out its source."""
    children = (child for child in tag.children if not isinstance(child, PreformattedString))
    return [child for child in children if isinstance(child, Tag) or child.text.strip()]


def nearest(tag: Tag, is_wanted: Callable[[Tag], object]) -> Iterator[Tag]:
    """The wanted elements below this one that lie in no other wanted one."""
    for child in tag.children:
        if isinstance(child, Tag):
            yield from [child] if is_wanted(child) else nearest(child, is_wanted)
