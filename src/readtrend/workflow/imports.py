"""Spare a run the modules that its libraries import and, in readtrend's hands, never use."""

import sys
from importlib.util import find_spec, module_from_spec

UNUSED = "nbformat", "soupsieve", "numpy.f2py", "numpy.testing"
"""By way of Snakemake, Beautiful Soup and SciPy.

Only packages that are imported whole belong here. To import a part first, as plugins do with
`requests`, can run in a circle.
"""


def defer(name: str) -> None:
    """Load a module at its first use. `importlib.util.LazyLoader` takes importing it for one."""
    if name in sys.modules or not (spec := find_spec(name)) or not (loader := spec.loader):
        return
    module = sys.modules[name] = module_from_spec(spec)

    def load(attribute: str) -> object:
        del vars(module)["__getattr__"]
        loader.exec_module(module)
        return getattr(module, attribute)

    vars(module)["__getattr__"] = load
    package, _, child = name.rpartition(".")
    if package:
        setattr(sys.modules[package], child, module)
