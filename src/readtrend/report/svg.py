"""Plots as SVG, the same in the page and in files.

Places along x are percentages, so a plot fits any width while its text keeps its size. Lines and
text take the colour of their surroundings, and so follow the reader's theme.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from readtrend.arrays import Floats

INK = "currentColor"
LEFT, RIGHT, ABOVE, BELOW = 50, 12, 20, 42
"""Margins in pixels. report.css repeats the first two."""
LETTER = 7
WIDTHS = 280, 560, 900
"""A label that needs one of these widths is hidden in a narrower plot."""


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: Mapping[float, str] | None = None
    """By default, round numbers."""
    log: bool = False
    most_steps: int = 6

    def place(self, values: ArrayLike) -> Floats:
        """From 0 at the low end to 1 at the high one."""
        low, high, at = map(np.log if self.log else np.asarray, (self.low, self.high, values))
        return np.atleast_1d((at - low) / (high - low))

    def marks(self) -> Mapping[float, str]:
        if self.ticks is not None:
            return {at: text for at, text in self.ticks.items() if self.low <= at <= self.high}
        rough = (self.high - self.low) / self.most_steps
        unit = 10 ** math.floor(math.log10(rough))
        step = min(k * unit for k in (1, 2, 5, 10) if k * unit >= rough)
        rounds = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return {n * step: f"{n * step:,g}".replace("-", "\N{MINUS SIGN}") for n in rounds}


class Plot:
    """One pair of axes. `width` is that of the plot in a file."""

    def __init__(self, x: Axis, y: Axis, width: int = 420, height: int = 240, title: str = ""):
        self.x, self.y, self.width, self.height = x, y, width, height
        self.full_height, self.parts = ABOVE + height + BELOW, list[str]()
        ticks, levels = x.marks(), y.marks()
        self.line([x.low, x.high], np.array(list(levels))[:, None], opacity=0.12)
        for down, text in zip(self._down(list(levels)), levels.values(), strict=True):
            self._text(0, down + 4, text, 'dx="-6" text-anchor="end"')
        self.label(list(ticks), [y.low] * len(ticks), list(ticks.values()), drop=16)
        self._text(50, ABOVE + height + 35, x.title, 'text-anchor="middle"')
        upright = f'transform="translate({12 - LEFT} {ABOVE + height / 2}) rotate(-90)"'
        self._text(0, 0, y.title, f'text-anchor="middle" {upright}')
        self._text(0, 12, title, 'font-weight="bold"')

    def dots(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        radius: ArrayLike = 3,
        *,
        ring: bool = False,
        tip: Callable[[int], str] | None = None,
        link: Callable[[int], str] | None = None,
    ) -> None:
        """Of dots that would hide each other, only the first is drawn."""
        across, down, size = np.broadcast_arrays(100 * self.x.place(x), self._down(y), radius)
        paint = f'fill-opacity="0" stroke="{colour}" stroke-width="1.6"'
        self.parts.append(f"<g {paint}>" if ring else f'<g fill="{colour}" fill-opacity="0.8">')
        cells = across * self.width // 300 * self.full_height + down // 3
        drawn = np.unique(cells, return_index=True)[1]
        circles = np.column_stack([across, down, size])[drawn].tolist()
        for n, (cx, cy, r) in zip(drawn.tolist(), circles, strict=True):
            opens = f' data-open="{escape(link(n))}"' if link else ""
            end = f"><title>{escape(tip(n))}</title></circle>" if tip else "/>"
            self.parts.append(f'<circle cx="{cx:.2f}%" cy="{cy:.1f}" r="{r:.2g}"{opens}{end}')
        self.parts.append("</g>")

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str = INK,
        width: float = 1,
        *,
        dash: str = "none",
        opacity: float = 1,
    ) -> None:
        """Segments from each point to the next. With rows of points, a line for each row."""
        paint = f'stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dash}"'
        self.parts.append(f'<g {paint} opacity="{opacity}">')
        across, down = np.atleast_2d(*np.broadcast_arrays(100 * self.x.place(x), self._down(y)))
        ends = across[:, :-1], down[:, :-1], across[:, 1:], down[:, 1:]
        segment = '<line x1="{:.2f}%" y1="{:.1f}" x2="{:.2f}%" y2="{:.1f}"/>'
        self.parts += [*map(segment.format, *(part.ravel().tolist() for part in ends)), "</g>"]

    def area(self, x: ArrayLike, y: ArrayLike, colour: str = INK, opacity: float = 0.1) -> None:
        """Shade a polygon. Its corners cannot be percentages, so its canvas stretches."""
        corners = " ".join(map("{:.3f},{:.3f}".format, self.x.place(x), 1 - self.y.place(y)))
        self.parts.append(
            f'<svg y="{ABOVE}" width="100%" height="{self.height}" viewBox="0 0 1 1" '
            'preserveAspectRatio="none">'
            f'<polygon points="{corners}" fill="{colour}" opacity="{opacity}"/></svg>'
        )

    def label(self, x: ArrayLike, y: ArrayLike, texts: Sequence[str], drop: float = -8) -> None:
        """Write as many as fit without overlap, the earlier ones by preference."""
        across, down = self.x.place(x), self._down(y) + drop
        half = np.array([LETTER * len(text) / 2 + 2 for text in texts])
        shown = np.zeros(len(texts), dtype=bool)
        for width in [WIDTHS[0], *(w for w in WIDTHS[1:] if w <= self.width)]:
            # Near an edge, text moves inwards.
            shift = np.clip(across * width, half - 5, width + RIGHT - half) - across * width
            middle = across * width + shift
            for n in np.flatnonzero(~shown).tolist():
                near = (abs(middle - middle[n]) < half + half[n]) & (abs(down - down[n]) < 13)
                if not (near & shown).any():
                    shown[n] = True
                    look = f'class="w{width}" dx="{shift[n]:.0f}" text-anchor="middle"'
                    self._text(100 * across[n], down[n], texts[n], look)

    def content(self) -> Markup:
        return Markup(f'<g fill="{INK}" font-size="12">{"".join(self.parts)}</g>')

    def _down(self, y: ArrayLike) -> Floats:
        return ABOVE + (1 - self.y.place(y)) * self.height

    def _text(self, across: float, down: float, text: str, look: str) -> None:
        if text:
            self.parts.append(_text(f"{across:.2f}%", down, text, look))


class Key(NamedTuple):
    label: str
    colour: str
    ring: bool = False


@dataclass
class Figure:
    """Plots side by side, with what a reader needs to understand them."""

    name: str
    title: str
    plots: list[Plot]
    keys: list[Key] = field(default_factory=list)

    @property
    def file_name(self) -> str:
        return f"{quote(self.name, safe='')[:200]}.svg"

    def svg(self, *, filled: bool = True) -> Markup:
        """A whole file. Unfilled, it is the frame into which the page puts the plots to save."""
        parts, width = [_text(12, 24, self.title, 'font-size="15" font-weight="bold"')], 8
        for plot in self.plots:
            place = f'x="{width + LEFT}" y="34" width="{plot.width}" height="{plot.full_height}"'
            content = plot.content() if filled else ""
            parts.append(f'<svg class="slot" {place} overflow="visible">{content}</svg>')
            width += LEFT + plot.width + RIGHT
        width, height = max(width, 24 + 9 * len(self.title)), 44 + self.plots[0].full_height
        across = math.inf
        for label, colour, ring in self.keys:
            length = 30 + LETTER * len(label)
            if across + length > width:
                across, height = LEFT, height + 18
            paint = f'fill="{"none" if ring else colour}" stroke="{colour}" stroke-width="1.6"'
            parts.append(f'<circle cx="{across}" cy="{height - 18}" r="4" {paint}/>')
            parts.append(_text(across + 9, height - 14, label))
            across += length
        return Markup(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            'font-family="Helvetica, Arial, sans-serif" font-size="12" color="#1c2733">'
            f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
        )


def _text(x: float | str, y: float, text: str, look: str = "") -> str:
    return f'<text x="{x}" y="{y:.1f}" {look}>{escape(text)}</text>'
