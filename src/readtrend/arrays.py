"""The arrays that stages hand to each other. Matrices are always sites by people."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


class Reads(NamedTuple):
    """Read counts, sites by people."""

    alt: Ints
    """Reads that show the site's alternate allele."""
    depth: Ints
    """All reads that tell this allele from others, those of further alternates included."""
