import numpy as np
from made_up_results import MadeUpStudy

from readtrend.arrays import NO_MARKS, Reads
from readtrend.results.close_look import as_columns, look_closely
from readtrend.results.detail import GeneDetail


def look(alt, carrier, copies="two", **more):
    """Two sites, by a male case, a female control, a female case and a female control."""
    study = MadeUpStudy(genes=1, people=4, sites=2)
    study.people.loc[0, "male"] = True
    reads = Reads(np.array(alt), np.full((2, 4), 20))
    more = {"homozygous": np.zeros((2, 4)), "marks": NO_MARKS} | more
    detail = GeneDetail(np.arange(2), reads, np.array(carrier), np.ones(2), **more)
    sites = study.inputs().shards.variants(range(1)).assign(copies=copies)
    return look_closely(
        {"gene": "G", "ltt_p": 0.5}, detail, *map(as_columns, (sites, study.people))
    )


def test_a_person_without_a_read_is_not_counted_as_a_carrier():
    found = look([[0, 9, 0, 0], [0, 0, 0, 0]], [[0.6, 1, 0.4, 0], [0, 0, 0, 0]])
    assert len(found.carriers["sample"]) == 3
    assert found.describe()["likely"] == {"control": 1}


def test_a_recessive_mask_lists_only_those_with_no_spared_copy():
    alt = np.array([[20, 20, 10, 10], [0, 0, 10, 0]])
    more = {"homozygous": alt / 10 - 1.0, "biallelic": np.array([1, 1, 0.9, 0])}
    found = look(alt, np.minimum(alt, 1.0), "male one", **more)
    assert found.carriers["genotype"].tolist() == [
        "hemizygous",
        "homozygous",
        *["compound heterozygous"] * 2,
    ]
    assert found.describe()["likely"] == {"case": 2, "control": 1}
