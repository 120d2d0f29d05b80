"""The fate of every sample, gene and site."""

from collections import Counter
from typing import Any

import pandas as pd

from readtrend.results.variants import name_variants

FATES = pd.Index(["left out", "analysed"])


class Ledger:
    """Makes the ledger's rows, and counts them by reason."""

    def __init__(self) -> None:
        self.reasons: dict[str, Counter[str]] = {k: Counter() for k in ("sample", "gene", "site")}

    def of_people(self, people: pd.DataFrame) -> pd.DataFrame:
        return self._enter("sample", people["sample"], people["excluded"])

    def of_genes(self, genes: pd.DataFrame) -> pd.DataFrame:
        """A gene was analysed if any mask was; if none was, its fullest mask says why."""
        genes = genes[["gene", "mask", "n_sites", "status", "combined_p"]].sort_values("mask")
        tested = genes[genes["combined_p"].notna()]
        masks = (tested["mask"] + ", ").groupby(tested["gene"]).sum().str.removesuffix(", ")
        fullest = genes.sort_values(["gene", "n_sites"], ascending=[True, False])
        rows = fullest.drop_duplicates("gene").set_index("gene", drop=False)
        name, masks = rows["gene"], masks.reindex(rows.index, fill_value="")
        return self._enter("gene", name, rows["status"].where(masks == "", ""), name, masks)

    def of_sites(self, sites: pd.DataFrame) -> pd.DataFrame:
        name, reason = name_variants(sites), sites["excluded"]
        return self._enter("site", name, reason, sites["gene"], sites["masks"])

    def describe(self) -> dict[str, Any]:
        """For each kind of entry, how many were analysed, and left out for each reason."""
        described = {}
        for kind, reasons in self.reasons.items():
            left_out = Counter({reason: n for reason, n in sorted(reasons.items()) if reason})
            described[kind] = {"analysed": reasons[""], "left_out": left_out.most_common()}
        return described

    def _enter(
        self, kind: str, name: pd.Series, reason: pd.Series, gene: Any = "", masks: Any = ""
    ) -> pd.DataFrame:
        self.reasons[kind].update(reason.value_counts().to_dict())  # type: ignore[arg-type]
        fate = FATES.take(reason.eq("").to_numpy(int))
        entry = {"kind": kind, "name": name, "gene": gene, "masks": masks}
        return pd.DataFrame(entry | {"fate": fate, "reason": reason})
