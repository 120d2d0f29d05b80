"""The table of every site, which is only ever held a few shards at a time."""

from collections import Counter
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

LAXEST_P = 1e-5
"""For a single variant. Weaker evidence convinces nobody, however few variants were tested."""
ALLELE = ["chrom", "pos", "ref", "alt"]
_FIRST = [
    *("chrom", "pos", "id", "ref", "alt", "gene", "consequence", "minor_allele", "masks"),
    *("frequency", "control_carriers", "case_carriers", "control_depth", "case_depth"),
    *("control_error", "case_error", "ltt_stat", "ltt_p"),
]
_LAST = [
    *("excluded", "carriers", "beta", "standard_error", "odds_ratio", "ci_lower", "ci_upper"),
    *("depth", "error", "transcript", "protein_change"),
    *("artefact", "artefact_probability", "converged"),
]
FIELD, FOUND = "field:", "found:"


def complete(sites: pd.DataFrame) -> pd.DataFrame:
    """Add, as missing, the columns that do not apply to the trait."""
    return sites.reindex(columns=sites.columns.union([*_FIRST, *_LAST], sort=False))


def variant_table(sites: pd.DataFrame) -> pd.DataFrame:
    """The columns that users get."""
    ps4 = [name for name in sites.columns if name.startswith("ps4_")]
    fields = [name for name in sites.columns if name.startswith(FIELD)]
    own = [*_FIRST, *ps4, *_LAST]
    bare = {name: short for name in fields if (short := name.removeprefix(FIELD)) not in own}
    return sites[own + fields].rename(columns=bare)


def name_variants(sites: pd.DataFrame, between: str = ":") -> pd.Series:
    """Name each site as chrom:pos:ref:alt."""
    parts = (pa.array(sites[column]).cast(pa.string()) for column in ALLELE)
    return pd.Series(pc.binary_join_element_wise(*parts, between), sites.index, "str")


class Census:
    """Counts the sites as they pass, and keeps the few that may be significant alone."""

    def __init__(self) -> None:
        self.tested = self.counted = 0
        self.by_masks: Counter[tuple[str, str]] = Counter()
        self.lacking: Counter[str] = Counter()
        self.strong: list[pd.DataFrame] = []

    def count(self, sites: pd.DataFrame) -> None:
        counted = sites.filter(regex=f"^(masks$|class$|{FOUND})")[sites["minor_allele"] != ""]
        self.counted += len(counted)
        self.tested += sites["ltt_p"].count()
        self.by_masks.update(counted.value_counts(["masks", "class"]).to_dict())  # type: ignore[arg-type]
        for name, found in counted.filter(regex=f"^{FOUND}").items():
            self.lacking[str(name).removeprefix(FOUND)] += (~found).sum()
        self.strong.append(sites[sites["ltt_p"] < LAXEST_P])

    @property
    def threshold(self) -> float:
        """Bonferroni's."""
        return min(0.05 / max(self.tested, 1), LAXEST_P)

    def significant(self) -> pd.DataFrame:
        """The variants below the threshold, each once, the strongest first."""
        strong = pd.concat(self.strong).sort_values("ltt_p", kind="stable")
        return strong[strong["ltt_p"] < self.threshold].drop_duplicates(ALLELE, ignore_index=True)

    def describe(self) -> dict[str, Any]:
        classes: dict[str, Counter[str]] = {}
        for (masks, kind), count in sorted(self.by_masks.items()):
            for mask in filter(None, masks.split(", ")):
                classes.setdefault(mask, Counter())[kind] += count
        return {
            "tested": self.tested,
            "threshold": self.threshold,
            "bonferroni": self.threshold < LAXEST_P,
            "counted": self.counted,
            "classes": classes,
            "lacking": self.lacking,
        }
