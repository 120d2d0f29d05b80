"""How the templates print numbers."""

import math
from collections.abc import Callable, Sequence

from markupsafe import Markup

MISSING = "\N{EN DASH}"


def p_value(p: float | None) -> str:
    """Two digits, with a power of ten below 0.001."""
    if p is None:
        return MISSING
    if p >= 0.001:
        return f"{p:.2g}"
    mantissa, exponent = f"{p:.1e}".split("e")
    return Markup("{}&times;10<sup>&minus;{}</sup>").format(mantissa, -int(exponent))


def number(value: float | None, decimals: int = 0) -> str:
    """With separators between thousands."""
    return MISSING if value is None else f"{value:,.{decimals}f}"


def ratio(value: float | None) -> str:
    """Two digits, but all of those before the point."""
    return number(value) if value is None or value >= 10 else f"{value:.2g}"


def odds(value: float | None) -> str:
    """An odds ratio. Far from 1, its digits say nothing."""
    if value is None or 0.01 <= value <= 1000:
        return ratio(value)
    return "<0.01" if value < 1 else ">1,000"


def percent(share: float | None) -> str:
    """A share to two digits, as a percentage."""
    return MISSING if share is None else f"{ratio(round(100 * share, 4))}%"


def counted(count: int, singular: str, plural: str = "") -> str:
    """A count with its noun."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def series(items: Sequence[str]) -> str:
    """Words joined as in a sentence."""
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def bar(p: float | None, threshold: float) -> float:
    """Percent of a log-scale bar that has the threshold at its middle."""
    return round(min(100, 50 * math.log(p or 1) / math.log(threshold)), 1)


FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function
    for function in (p_value, number, ratio, odds, percent, counted, series, bar)
}
