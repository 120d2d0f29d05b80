"""Case-control association tests for exomes, straight from the reads."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from readtrend.api import Cohort, Gene, GeneResult
    from readtrend.errors import InputError
    from readtrend.ps4.evidence import ps4_evidence

__all__ = ["Cohort", "Gene", "GeneResult", "InputError", "ps4_evidence"]

_HOMES = {"InputError": "errors", "ps4_evidence": "ps4.evidence"}


def __getattr__(name: str) -> object:
    """Import on first use, so that jobs and `--help` start without the statistics."""
    if name not in __all__:
        raise AttributeError(f"module 'readtrend' has no attribute {name!r}")
    return getattr(import_module(f"readtrend.{_HOMES.get(name, 'api')}"), name)
