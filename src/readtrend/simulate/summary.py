"""The summary of a simulated study, from its evidence in memory."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.api import Gene, Trait
from readtrend.arrays import Ints
from readtrend.meta.reduce import site_figures, site_tables, trait_facts
from readtrend.meta.summary import About, write_summary
from readtrend.variants.annotated import MaskFacts


def write_simulated_summary(
    fitted: Gene, traits: Mapping[str, Trait], pos: Ints, n_genes: int, max_maf: float, path: Path
) -> None:
    """Every site is an A to C on one autosome, and the one mask is `rare`."""
    place = pd.DataFrame({"gene": fitted.gene, "conditioned_on": ""})
    place["site"] = place.groupby("gene").cumcount()
    sites = place.join(site_figures(fitted.evidence, pos)).assign(
        pos=pos, ref="A", alt="C", copies="two", consequence="", protein_change="", weight=np.nan
    )
    names = [f"G{number}" for number in range(n_genes)]
    genes = pd.DataFrame({"name": names, "gene_id": "", "chrom": "1", "excluded": ""})
    tables = {
        "genes": [genes.assign(start=1, end=2**31)],
        "sites": [sites.assign(**{"mask:rare": max_maf})],
    }
    for name, trait in traits.items():
        scores, pairs = site_tables(fitted.against(trait).analysis, place)
        tables |= {f"{name}/scores": [scores], f"{name}/pairs": [pairs], f"{name}/recessive": []}
    about = About(
        written_by="a simulation",
        model="robust",
        build="",
        lengths={},
        chromosomes={"two": 2.0 * fitted.reads.alt.shape[1]},
        fingerprint=str(sites["digest"].sum()),
        masks={"rare": MaskFacts(max_maf, description=f"all variants up to {max_maf:g}")},
        traits=[trait_facts(name, name, trait.null) for name, trait in traits.items()],
    )
    write_summary(about, tables, path)
