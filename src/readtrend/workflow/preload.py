"""Importing this module does, once, the start-up of every job. See `warm`."""

import gc
from importlib import import_module

STAGES = "study.check", "count_reads", "find_people", "result_inputs", "aggregate"
"""Between them they import nearly all, and nothing that only some studies need."""

gc.disable()  # None of what is imported is garbage.
for stage in STAGES:
    import_module(f"readtrend.pipeline.{stage}")
import_module("readtrend.compiled").start_numba()
gc.freeze()
gc.enable()
