"""How numbers are printed. Each is rounded once, here, from its full value."""

import math
from collections.abc import Callable, Sequence
from urllib.parse import quote

MISSING = "\N{EN DASH}"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
TEST_NAMES = {
    "combined_p": "Combined",
    "ltt_p": "LTT",
    "skat_p": "SKAT",
    "cmat_p": "CMAT",
    "skato_p": "SKAT-O",
    "acatv_p": "ACAT-V",
    "hard_call_p": "Hard calls",
}


def known(value: object) -> bool:
    """Neither missing nor empty."""
    return value not in (None, "") and value == value


def contradicting(odds_ratio: float, excess: float) -> bool:
    """Whether an odds ratio says otherwise than the cases' excess in their share of carriers."""
    slack = 1.05 if excess else 1.5
    return (odds_ratio > slack and excess <= 0) or (odds_ratio < 1 / slack and excess >= 0)


def p_cell(p: float) -> str:
    """Two digits, as a table gives them."""
    if not known(p):
        return MISSING
    return f"{p:.2g}" if p >= 0.001 else f"{p:.1e}".replace("e-0", "e-")


def p_value(p: float) -> str:
    """Two digits, as a sentence gives them."""
    mantissa, _, exponent = p_cell(p).partition("e")
    power = f"\N{MULTIPLICATION SIGN}10{exponent.translate(_SUPERSCRIPT)}"
    return mantissa + power if exponent else mantissa


def number(value: float, decimals: int = 0) -> str:
    """With separators between thousands."""
    return f"{value:,.{decimals}f}" if known(value) else MISSING


def ratio(value: float) -> str:
    """Two digits, but all of those before the point."""
    return f"{value:.2g}" if abs(value) < 10 else number(value)


def odds(value: float) -> str:
    """An odds ratio. Far from 1, its digits say nothing."""
    return "<0.01" if value < 0.01 else ">1,000" if value > 1000 else ratio(value)


def percent(share: float) -> str:
    """A share to two digits, as a percentage."""
    return f"{ratio(round(100 * share, 8))}%" if known(share) else MISSING


def counted(count: int, singular: str, plural: str = "") -> str:
    """A count with its noun."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def series(items: Sequence[str]) -> str:
    """Words joined as in a sentence."""
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def consequence(term: str) -> str:
    """A Sequence Ontology term in plain words."""
    return term.removesuffix("_variant").replace("_", " ")


def field(value: float | str) -> str:
    """The value of an annotation."""
    if not known(value):
        return MISSING
    return value[:40] if isinstance(value, str) else f"{value:.3g}"


def bar(p: float, threshold: float) -> float:
    """Percent of a log-scale bar that has the threshold at its middle."""
    return round(min(100, 50 * math.log(p) / math.log(threshold)), 1) if known(p) else 0


def address(**view: str) -> str:
    """The link to a view, such as that of a `gene` and `mask`, or of a `variant`."""
    return "#" + "&".join(f"{key}={quote(name, safe=':')}" for key, name in view.items())


_PRINTERS = p_cell, p_value, number, ratio, odds, percent, counted, series, consequence, field, bar
FILTERS: dict[str, Callable[..., object]] = {printer.__name__: printer for printer in _PRINTERS}
FILTERS["test_name"] = TEST_NAMES.__getitem__
