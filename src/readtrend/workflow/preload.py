"""Importing this module does, once, the start-up of every job. See `warm`."""

import gc
from importlib import import_module

from readtrend.compiled import start_numba
from readtrend.sources import PACKAGE, imported_sources
from readtrend.workflow.location import SCRIPTS

# None of what is imported is garbage.
gc.disable()
# What the planner, and pandas on first use, would import.
for module in "readtrend.pipeline.study.check", "pyarrow.dataset", "pyarrow.parquet":
    import_module(module)
scripts = set(SCRIPTS.glob("*.py"))
for source in sorted(set().union(*map(imported_sources, scripts)) - scripts):
    import_module(".".join(source.relative_to(PACKAGE.parent).with_suffix("").parts))
start_numba()
gc.freeze()
gc.enable()
