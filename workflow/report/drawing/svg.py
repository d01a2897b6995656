"""An SVG picture, with the values that a page shows under the pointer."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal
from unicodedata import east_asian_width

# These have the same widths, and the first comes with the library that writes PDF.
FONT, FONT_SIZE = "Liberation Sans, Arial, Helvetica, sans-serif", 13
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def text_width(text: str) -> float:
    """An estimate in pixels, on the high side."""

    def ems(letter: str) -> float:
        is_wide = letter in "mwMW%@" or east_asian_width(letter) in "WF"
        return 1 if is_wide else 0.75 if letter.isupper() else 0.56

    return FONT_SIZE * sum(map(ems, text))


def element(tag: str, content: str = "", /, **attributes: Any) -> str:
    """`content` is markup. An attribute's underscores become hyphens."""
    written = "".join(
        f' {name.replace("_", "-")}="{_escaped(value)}"' for name, value in attributes.items()
    )
    return f"<{tag}{written}>{content}</{tag}>" if content else f"<{tag}{written}/>"


def _escaped(value: Any) -> str:
    text = f"{round(value, 2):g}" if isinstance(value, float) else str(value)
    return escape(_NOT_XML.sub("\ufffd", text))


@dataclass
class Picture:
    title: str
    width: float
    height: float
    # The direction in which the pointer picks the nearest tip.
    picks_along: Literal["x", "y", "xy"] = "xy"
    tips: list[tuple[int, int, str]] = field(default_factory=list)
    # Heat maps have too many cells for a tip each, so the page reads their weights from this.
    grids: dict[str, Any] | None = None
    _shapes: list[str] = field(default_factory=list)

    def add(self, tag: str, content: str = "", /, **attributes: Any) -> None:
        self._shapes.append(element(tag, content, **attributes))

    def label(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "middle",
        upright: bool = True,
        **more: Any,
    ) -> None:
        """Writes text whose middle is at height `y`. If not `upright`, it reads upwards."""
        if not upright:
            x, y, more["transform"] = -y, x, "rotate(-90)"
        self.add("text", _escaped(text), x=x, y=y, dy=".35em", text_anchor=anchor, **more)

    def tip(self, x: float, y: float, text: str) -> None:
        self.tips.append((round(x), round(y), text))

    def pointer_data(self) -> dict[str, Any]:
        return {"along": self.picks_along, "tips": self.tips, "grids": self.grids}

    def svg(self) -> str:
        width, height = round(self.width), round(self.height)
        return element(
            "svg",
            "".join(self._shapes),
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {width} {height}",
            width=width,
            height=height,
            font_family=FONT,
            font_size=FONT_SIZE,
            fill="#374151",
            role="img",
            aria_label=self.title,
        )


# By its name, each chart's views. The reader chooses among several by their labels.
Charts = dict[str, dict[str, Picture]]


def view_name(chart: str, label: str) -> str:
    """The name of one view, for its file."""
    return "-".join([chart, *re.findall("[a-z0-9]+", label.lower())])
