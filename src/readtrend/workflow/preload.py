"""Importing this module does, once, the start-up of every job. See `warm`."""

import gc
from importlib import import_module

from numba.core.registry import cpu_target

from readtrend.sources import PACKAGE, imported_sources
from readtrend.workflow.location import SCRIPTS

# What the planner, Snakemake's preamble to a script, and pandas on first use would import.
for module in (
    "readtrend.pipeline.study.check",
    "snakemake.logging",
    "pyarrow.dataset",
    "pyarrow.parquet",
):
    import_module(module)
scripts = set(SCRIPTS.glob("*.py"))
for source in sorted(set().union(*map(imported_sources, scripts)) - scripts):
    import_module(".".join(source.relative_to(PACKAGE.parent).with_suffix("").parts))
cpu_target.target_context.refresh()
gc.freeze()
