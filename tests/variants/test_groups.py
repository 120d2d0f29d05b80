import pytest
from study_files import configure, rows, select, vcf

from readtrend.errors import InputError
from readtrend.formats.groups import read_mask_file, read_members

DEPTHS = vcf(
    *(f"chr1 {pos} rs{pos} A C . . . AD 1,1 1,1 1,1" for pos in (5, 6, 7)),
    "chr1 8 . AT CT,A . . . AD 1,1,1 1,1,1 1,1,1",
)


def sites_of(tmp_path, groups, **settings):
    settings = {"genes": None, "allele_depths": DEPTHS, "groups": groups} | settings
    return select(configure(tmp_path, **settings), genes_per_shard=1)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_saige_sets_labels_and_weights(tmp_path, separator):
    text = (
        "S var 1:5:C:A rs7 1:8:AT:CT 1:9:A:C rs99\nS anno lof missense synonymous lof lof\n"
        "S weight 1 2.5 3 4 5\nT var rs100\nT anno lof\n"
    )
    sites = sites_of(tmp_path, {"saige": text.replace(" ", separator)})
    usable = sites[sites["excluded"] == ""]
    assert rows(usable.fillna(0), "gene pos consequence weight mask:lof mask:lof_missense") == [
        ("S", 5, "lof", 1, 1 / 6, 1 / 6),
        ("S", 7, "missense", 2.5, 0, 1 / 6),
        ("S", 8, "synonymous", 3, 0, 0),
        ("S", 8, "", 0, 0, 0),
    ]
    absent = sites[sites["excluded"] == "in the group file, but not among the sites"]
    assert sorted(rows(absent, "gene id")) == [("S", "1:9:A:C"), ("S", "rs99"), ("T", "rs100")]


def test_regenie_masks_use_its_labels_exactly(tmp_path):
    groups = {
        "annotations": "rs5 G LoF\nrs6 G pLoF\nrs7 G missense(5/5)\nrs5 unlisted LoF\n",
        "set_list": "G 1 5 rs5,rs6,rs7,1:8:A:C\n",
        "masks": "M1 LoF\nM2 LoF,missense(5/5),NULL\n",
    }
    sites = sites_of(tmp_path, groups, genes="1\t0\t100\tG\n", masks={"all": {}})
    assert set(sites["gene"]) == {"G"}
    in_mask = {
        mask: list(sites["pos"][sites[f"mask:{mask}"].notna()]) for mask in ["M1", "M2", "all"]
    }
    assert in_mask == {"M1": [5], "M2": [5, 7, 8], "all": [5, 6, 7, 8]}


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"saige": "S var rs5 rs6\nS anno lof\n"}, "line 2: S has 2 variants .* but 1 values"),
        ({"saige": "S var rs5\nS weight 0,5\n"}, "weight '0,5' is not a number"),
        ({"saige": "My groups\nS var rs5\n"}, "line 1: expected a gene"),
        ({"saige": "S var x1\n"}, "neither written as chrom:pos:ref:alt nor in the ID column"),
        ({"annotations": "rs5 G lof\nrs5 G missense\n"}, "in one set twice"),
        ({"annotations": "rs5 G lof\n", "set_list": "H 1 5 rs5\n"}, "annotates no variant"),
        ({"annotations": "rs5 G lof\n", "masks": "M1\n"}, "line 1: expected a new mask"),
    ],
)
def test_broken_group_files(tmp_path, groups, message):
    with pytest.raises(InputError, match=message):
        sites_of(tmp_path, groups)


@pytest.mark.parametrize(
    ("name", "n_sets", "n_variants", "first"),
    [
        ("groupFile_geneBasedtest", 20, 779, ("chr1:33856_A/C", "", -1)),
        ("groupFile_geneBasedtest_withWeights", 1, 3, ("chr1:33856_A/C", "", 1)),
        ("group_new_chrposa1a2", 3, 101, ("1:1:A:C", "lof", -1)),
        ("group_new_chrposa1a2_withWeights", 2, 100, ("1:1:A:C", "lof", 7.8)),
        ("group_new_chrposa1a2_withchr", 3, 111, ("chr1:1:A:C", "lof", -1)),
        ("group_new_snpid", 2, 100, ("rs1", "lof", -1)),
    ],
)
def test_public_saige_files(shared_data, name, n_sets, n_variants, first):
    members = read_members(shared_data / f"pheno-and-groups/saige/{name}.txt")
    assert (members["name"].nunique(), len(members)) == (n_sets, n_variants)
    assert rows(members.fillna(-1), "id label weight")[0] == first


@pytest.mark.parametrize("annotations", ["annotations", "annotationsV2"])
def test_public_regenie_files(shared_data, annotations):
    stem = shared_data / "pheno-and-groups/regenie/example_3chr"
    members = read_members(None, stem.with_suffix(f".{annotations}"), stem.with_suffix(".setlist"))
    assert members["name"].value_counts().to_dict() == {"SET1": 40, "SET2": 31, "SET4": 2}
    assert list(members["label"][:3]) == ["missense", "missense", "pLof"]
    assert read_mask_file(stem.with_suffix(".masks"))["M2"] == ["pLof", "missense", "unknown1"]


def test_public_regenie_files_give_masks(tmp_path, shared_data):
    stem = shared_data / "pheno-and-groups/regenie/example_3chr"
    bim, labels = (
        [line.split() for line in stem.with_suffix(suffix).read_text().splitlines()]
        for suffix in [".bim", ".annotations"]
    )
    depths = vcf(*(f"{c[0]} {c[3]} {c[1]} A C . . . AD 1,1 1,1 1,1" for c in bim))
    groups = {"annotations": ".annotations", "set_list": ".setlist", "masks": ".masks"}
    groups = {key: stem.with_suffix(suffix) for key, suffix in groups.items()}
    sites = sites_of(tmp_path, groups, allele_depths=depths)
    listed = stem.with_suffix(".setlist").read_text().replace(",", " ").split()
    expected = {(gene, name) for name, gene, label in labels if label == "pLof" and name in listed}
    assert set(rows(sites[sites["mask:M1"].notna()], "gene id")) == expected != set()


def test_rvtests_ranges_are_not_taken_for_variants(tmp_path, shared_data):
    with pytest.raises(InputError, match=r"variants \(1:1-3\) are neither"):
        sites_of(tmp_path, {"saige": shared_data / "pheno-and-groups/rvtests/setFile"})
