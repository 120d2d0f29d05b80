"""The fate of every sample, gene and site."""

from collections import Counter
from typing import Any

import pandas as pd

from readtrend.results.variants import name_variants

LEDGER_COLUMNS = ["kind", "name", "gene", "masks", "fate", "reason"]
FATES = pd.Index(["left out", "analysed"])


class Ledger:
    """Makes the ledger's rows, and counts them by reason."""

    def __init__(self) -> None:
        self.reasons: dict[str, Counter[str]] = {k: Counter() for k in ("sample", "gene", "site")}

    def of_people(self, people: pd.DataFrame) -> pd.DataFrame:
        rows = people.assign(name=people["sample"], gene="", masks="", reason=people["excluded"])
        return self._enter("sample", rows)

    def of_genes(self, genes: pd.DataFrame) -> pd.DataFrame:
        """A gene was analysed if any mask was; if none was, its fullest mask says why."""
        genes = genes.sort_values(["gene", "n_sites", "mask"], ascending=[True, False, True])
        tested = genes[genes["combined_p"].notna()].sort_values("mask")
        masks = (tested["mask"] + ", ").groupby(tested["gene"]).sum().str.removesuffix(", ")
        rows = genes.drop_duplicates("gene").set_index("gene", drop=False)
        rows = rows.assign(name=rows["gene"], masks=masks.reindex(rows.index, fill_value=""))
        reason = rows["status"].where(rows["masks"] == "", "")
        return self._enter("gene", rows.assign(reason=reason))

    def of_sites(self, sites: pd.DataFrame) -> pd.DataFrame:
        rows = sites[["gene", "masks"]].assign(name=name_variants(sites), reason=sites["excluded"])
        return self._enter("site", rows)

    def describe(self) -> dict[str, Any]:
        """For each kind of entry, how many were analysed, and left out for each reason."""
        return {
            kind: {
                "analysed": reasons[""],
                "left_out": sorted(
                    ((reason, count) for reason, count in reasons.items() if reason and count),
                    key=lambda item: (-item[1], item[0]),
                ),
            }
            for kind, reasons in self.reasons.items()
        }

    def _enter(self, kind: str, rows: pd.DataFrame) -> pd.DataFrame:
        self.reasons[kind].update(rows["reason"].value_counts().to_dict())  # type: ignore[arg-type]
        fate = pd.Categorical.from_codes(rows["reason"].eq("").astype(int), FATES)
        return rows.assign(kind=kind, fate=fate)[LEDGER_COLUMNS]
