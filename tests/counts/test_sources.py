"""Where a study's counts come from: alignments, listed stores, and earlier runs of any version."""

import hashlib
import re
import shutil
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pileups import assembled, regions_of, stored_bases, write_bam

from readtrend.counts.container import read_header
from readtrend.counts.gather import read_manifest, without_marks
from readtrend.counts.header import Header
from readtrend.counts.layout import read_layout
from readtrend.counts.store import Stores
from readtrend.errors import InputError
from readtrend.matrices.file import MatrixFile
from readtrend.matrices.from_counts import assemble_from_counts
from readtrend.pipeline.config.loading import load_config
from readtrend.pipeline.count_command import count_into
from readtrend.pipeline.count_reads import make_store
from readtrend.pipeline.gather_counts import gather_counts
from readtrend.variants.discover import discover_sites
from readtrend.workflow.counting import counted
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.planning import current_plan, last_plan_if_valid

EVERYBODY = {"case1", "case2", "control1", "control2"}
TARGETS = [("chr1", 200, 290)]
# Checksums of each person's `opened` and `closed`, as 0.4.0 reads them from versions 2 and 3.
EARLIER_EDGES = [2242560187, 2932704451, 1894058943, 1371127768]


class Study:
    """Four people, with the results folder that the first release made of them, if `version_1`."""

    def __init__(self, folder, version_1=False):
        self.folder = shutil.copytree(Path(__file__).with_name("version_1"), folder)
        self.config, self.reference = folder / "config.yaml", folder / "genome.fa"
        self.files = RunFiles(folder / "results")
        if not version_1:
            shutil.rmtree(self.files.outdir)

    def edit(self, name, old, new):
        assert old in (self.folder / name).read_text()
        (self.folder / name).write_text((self.folder / name).read_text().replace(old, new))

    def archive(self):
        shutil.rmtree(self.folder / "bams")

    def planned(self):
        return current_plan(load_config(self.config), withdraw=False)

    def count(self):
        """Do what the workflow's first two rules do. Returns whose alignments were read."""
        self.plan, files, read = self.planned(), self.files, set()
        stores = {sample: files.counts / name for sample, name in self.plan.counting.stores.items()}
        for bundle, orders in self.plan.counting.bundles.items():
            for sample, order in {}.items() if counted(files, bundle).exists() else orders.items():
                header, inputs = Header.from_json(order["header"]), [*map(Path, order["inputs"])]
                layout, is_counted = read_layout(files.targets), order["is_counted"]
                make_store(header, inputs, is_counted, self.reference, layout, stores[sample])
                read |= set() if is_counted else {sample}
            counted(files, bundle).parent.mkdir(exist_ok=True)
            counted(files, bundle).touch()
        gather_counts(stores, files.cohort, files.manifest, files.counts / "dropped.parquet")
        self.plan.counting.vouch_for_stores(files)
        return read

    @property
    def stores(self):
        return list(read_manifest(self.files.manifest).values())

    def matrices(self):
        sites = discover_sites(self.stores, regions_of(TARGETS), self.reference)
        reads = assembled(sites.to_numpy(), self.stores, self.reference, TARGETS, self.folder)
        return sites.to_numpy().tolist(), np.array(reads).tolist()


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study")


@pytest.fixture
def direct(tmp_path):
    study = Study(tmp_path / "direct")
    assert study.count() == EVERYBODY
    assert len(study.matrices()[0]) == 2
    return study


@pytest.fixture
def with_stores(study, tmp_path):
    """The controls were counted elsewhere: with no status, over more, under another contig name."""
    other = Study(tmp_path / "biobank")
    other.edit("samples.tsv", "\tstatus\t", "\tnote\t")
    other.edit("exons.bed", "chr1\t200\t290", "1\t20\t470")
    other.edit("genome.fa", "chr1", "1")
    other.reference.with_suffix(".fa.fai").unlink()
    count_into(other.config, study.folder / "stores", cores=1)
    for sample in "control1", "control2":
        study.edit("samples.tsv", f"bams/{sample}.bam", f"stores/{sample}.counts")
        (study.folder / f"bams/{sample}.bam").unlink()
    return study


def test_controls_counted_elsewhere_give_the_direct_counts(with_stores, direct):
    assert with_stores.count() == {"case1", "case2"}
    assert with_stores.matrices() == direct.matrices()


def test_stores_of_the_study_s_targets_are_used_where_they_lie(study, capsys):
    count_into(study.config, study.folder / "stores", cores=1)
    count_into(study.config, study.folder / "stores", cores=1)
    assert "4 people, 0 of them new" in capsys.readouterr().out
    study.edit("samples.tsv", "bams/", "stores/")
    study.edit("samples.tsv", ".bam", ".counts")
    assert study.count() == set()
    assert not list(study.files.outdir.rglob("*.counts"))
    assert {path.resolve().parent for path in study.stores} == {study.folder / "stores"}


@pytest.mark.parametrize("version", ["version_2", "version_3", "version_4"])
def test_stores_of_released_formats_open_whole_and_are_planned_once(study, direct, version):
    shutil.copytree(Path(__file__).with_name(version), study.folder / "stores")
    study.edit("samples.tsv", "bams/", "stores/")
    study.edit("samples.tsv", ".bam", ".counts")
    study.archive()
    assert study.planned() == last_plan_if_valid(load_config(study.config))
    assert study.count() == set()
    for person in range(4):
        (old,), (new,) = (Stores(s.stores).counts(person, [0]) for s in (study, direct))
        if version < "version_4":  # A fragment with a deletion then reached a little further.
            assert zlib.crc32(np.array([old.opened, old.closed], "<i8")) == EARLIER_EDGES[person]
            new = new._replace(opened=old.opened, closed=old.closed)
        np.testing.assert_equal(old, new)


def test_a_store_has_no_reads_beyond_its_targets(with_stores):
    with_stores.edit("exons.bed", "200\t290", "420\t490")
    with_stores.edit(
        "samples.tsv", "case1\tcase\tbams/case1.bam", "case1\tcase\tstores/case1.counts"
    )
    assert "as little as 71.4%" in with_stores.planned().summary


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (
            "config.yaml",
            "masks",
            "reads: {min_base_quality: 9}\nmasks",
            "min_base_quality: 20, not 9",
        ),
        ("genome.fa", "GAT", "GCT", r"another reference than .*genome.fa \(1 differs"),
        ("samples.tsv", "stores/control1", "stores/case1", "listed for control1, but of case1"),
        ("samples.tsv", "case2\tcase", "control2\tcontrol", "must be a person's only file"),
    ],
)
def test_a_store_that_does_not_fit_is_refused_by_name(with_stores, name, old, new, cause):
    with_stores.edit(name, old, new)
    with pytest.raises(SystemExit, match=cause):
        with_stores.count()


def test_counting_replaces_no_file(study):
    count_into(study.config, study.folder / "stores", cores=1)
    (study.folder / "stores/case1.counts").write_text("mine")
    study.edit("exons.bed", "290", "300")
    before = {path: path.read_bytes() for path in study.folder.glob("stores/*")}
    with pytest.raises(
        InputError, match=r"(?s)case1.counts is damaged.*case2.counts: Counted over"
    ):
        count_into(study.config, study.folder / "stores", cores=1)
    assert before == {path: path.read_bytes() for path in study.folder.glob("stores/*")}


def test_counting_does_not_vouch_for_a_store_with_damaged_counts(study):
    count_into(study.config, study.folder / "stores", cores=1)
    store = study.folder / "stores/case1.counts"
    cells = pa.ipc.open_file(store.read_bytes()).get_batch(0)["cells"][0].as_py()
    store.write_bytes(store.read_bytes().replace(cells, cells[:-1] + bytes([cells[-1] ^ 1])))
    assert read_header(store).sample == "case1"
    with pytest.raises(InputError, match=re.escape(f"{store.resolve()} is damaged")):
        count_into(study.config, study.folder / "bams/../stores", cores=1)


def test_once_counted_nothing_needs_the_alignments(direct):
    digest, matrices = direct.plan.counting.digest, direct.matrices()
    direct.archive()
    direct.edit("config.yaml", "masks", "seed: 2\nmasks")
    assert direct.count() == set()
    assert (direct.plan.counting.digest, direct.matrices()) == (digest, matrices)
    count_into(direct.config, direct.folder / "stores", cores=1)
    assert stored_bases(direct.folder / "stores/case1.counts") == stored_bases(direct.stores[0])
    direct.edit("exons.bed", "290", "270")
    assert direct.count() == set()
    direct.edit("exons.bed", "270", "300")
    with pytest.raises(SystemExit, match="Not found, and the earlier counts were made over other"):
        direct.count()


def test_only_what_changed_is_counted_again_and_the_summary_says_why(direct):
    (direct.folder / "bams/case1.bam").touch()
    assert direct.count() == set()
    data = bytearray(direct.stores[1].read_bytes())
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    direct.stores[1].write_bytes(data)
    assert direct.count() == {"case2"}
    direct.edit("config.yaml", "masks", "reads: {keep_duplicates: true}\nmasks")
    assert direct.count() == EVERYBODY
    assert "4 people, who were counted with keep_duplicates: false, not true" in direct.plan.summary


@pytest.mark.parametrize("archived", [False, True])
def test_stores_of_version_1_open_whole(tmp_path, direct, archived):
    old = Study(tmp_path / "old", version_1=True)
    if archived:
        old.archive()
    assert old.count() == set()
    assert "Counts of version 1" in old.plan.summary
    assert old.matrices() == direct.matrices()
    assert [*map(stored_bases, old.stores)] == [*map(stored_bases, direct.stores)]
    assert without_marks(old.files.manifest) == EVERYBODY
    assert pd.read_parquet(old.files.counts / "dropped.parquet")["dropped_duplicate"].isna().all()


def test_a_damaged_store_of_version_1_is_refused(tmp_path):
    old = Study(tmp_path / "old", version_1=True)
    store = next(old.files.counts.rglob("*.arrow"))
    store.write_bytes(store.read_bytes().replace(b"chr1", b"chr3"))
    with pytest.raises(InputError, match=r"\.arrow is damaged"):
        old.count()


def test_a_store_of_version_1_that_lost_an_empty_column_is_refused(tmp_path):
    old = Study(tmp_path / "old", version_1=True)
    store = next(old.files.counts.rglob("*.arrow"))
    table = pa.ipc.open_file(store.read_bytes()).read_all().drop_columns("cells")
    content = [b"chr1", np.array([200, 290]).tobytes(), *[*table.to_pylist()[0].values()][1:]]
    digests = pa.array([hashlib.sha256(b"".join(content)).hexdigest()], table.field(0).type)
    with pa.ipc.new_file(store, table.schema) as file:
        file.write_table(table.set_column(0, table.field(0), digests))
    with pytest.raises(InputError, match=r"\.arrow is damaged"):
        old.count()


def test_versions_are_judged_alike_where_the_older_has_a_carrier(tmp_path, direct):
    """The first case has one of the two alleles, and the second has both."""
    old = Study(tmp_path / "old", version_1=True)
    old.count()
    stores, regions = [old.stores[0], *direct.stores[1:]], regions_of(TARGETS)
    sites = discover_sites(stores, regions, direct.reference).assign(excluded="")
    output = tmp_path / "matrices.arrow"
    assemble_from_counts({output: sites}, regions, stores, np.zeros(4, int), direct.reference, [0])
    with MatrixFile(output) as file:
        assert [values.tolist() for values in file.marks(slice(None))[:2]] == [[1], [1]]


@pytest.mark.parametrize(
    ("flag", "cause", "setting"),
    [(65, "improper pairs", "keep_improper_pairs"), (1024, "marked as dup", "keep_duplicates")],
)
def test_an_arm_with_next_to_no_reads_stops_the_run(study, flag, cause, setting):
    bases = "".join(study.reference.read_text().split()[1:])
    for sample in "case1", "case2":
        flags = [0] + [flag] * 19
        reads = [
            (f"{sample}.{n}", f, "chr1", 200, "90M", bases[200:290], None)
            for n, f in enumerate(flags)
        ]
        write_bam(study.folder / f"bams/{sample}.bam", {"chr1": bases}, reads)
    with pytest.raises(InputError, match=rf"cases are left .*\(1.0x\): 95% of theirs are {cause}"):
        study.count()
    study.edit("samples.tsv", "control1\tcontrol", "control1\tcase")
    study.edit("samples.tsv", "case2\tcase", "case2\tcontrol")
    study.count()
    dropped = pd.read_parquet(study.files.counts / "dropped.parquet").set_index("sample")
    assert dropped.loc["case1"].sum() == 0.95
    study.edit("config.yaml", "masks", f"reads: {{{setting}: true}}\nmasks")
    study.count()
    assert read_header(study.stores[0]).mean_depth == 20


@pytest.mark.parametrize(
    ("flags", "size", "stops"), [([65] * 40, 3, True), ([65] * 40, 2, False), ([0] * 4, 3, False)]
)
def test_a_batch_that_a_filter_empties_stops_the_run(study, flags, size, stops):
    bases = "".join(study.reference.read_text().split()[1:])
    sheet = "sample\tstatus\tbatch\talignment\n"
    for person in range(10):
        batch, own = ("A", flags) if person < size else ("B", [0] * 40)
        reads = [
            (f"{person}.{n}", flag, "chr1", 200, "90M", bases[200:290], None)
            for n, flag in enumerate(own)
        ]
        bam = write_bam(study.folder / f"bams/p{person}.bam", {"chr1": bases}, reads)
        sheet += f"p{person}\t{int(person < 8)}\t{batch}\t{bam}\n"
    (study.folder / "samples.tsv").write_text(sheet)
    if stops:
        said = r"3 people of batch 'A, case' .*\(0.0x\): 100% .*keep_improper_pairs.*of p0"
        with pytest.raises(InputError, match=said):
            study.count()
        study.edit("config.yaml", "masks", "reads: {keep_improper_pairs: true}\nmasks")
    study.count()
    assert len(study.stores) == 10
