"""What pandas does too slowly for tables the size of a genome."""

import pandas as pd

from readtrend.arrays import Bools


def among(names: "pd.Series[str]", *choices: "pd.Series[str]") -> Bools:
    """Like `isin`, which makes a Python object of every choice."""
    found: Bools = pd.Index(pd.concat(choices).unique()).get_indexer(pd.Index(names)) >= 0
    return found
