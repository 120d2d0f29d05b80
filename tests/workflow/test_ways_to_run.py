"""The command line, plain Snakemake and the module, as users meet them."""

import os
import shutil
import subprocess
import sys
import venv

import pytest
from workflow_runs import READTREND, SNAKEMAKE, Study, command, read_rows, succeed

from readtrend.cli import main
from readtrend.sources import PACKAGE
from readtrend.workflow.claim import lock
from readtrend.workflow.location import MODULE, ROOT

AWKWARD = """=a "b" 'c' {d} $(touch e) <f> g/h"""


def refusal(*words):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, words)))
    return stop.value.code


def test_plain_snakemake_takes_paths_from_the_config_and_keeps_names_as_text(finished, tmp_path):
    study = finished.copy(tmp_path / AWKWARD.replace("/", ""), results=False)
    first, *rest = study.sheet()
    study.write_sheet([first | {"sample": AWKWARD}, *rest])
    gtf = study.folder / "genes.gtf"
    gene = AWKWARD.replace('"', "")
    gtf.write_text(gtf.read_text().replace("GENE1", gene))
    assert AWKWARD in study.run().samples_counted()
    (study.results / "report.html").unlink()

    succeed(SNAKEMAKE, "--configfile", study.config, cwd=ROOT)

    def p_values(run):
        rows = read_rows(run.results / "genes.tsv")
        return {row["gene"].lstrip("'"): row["combined_p"] for row in rows}

    expected = p_values(finished)
    expected[gene] = expected.pop("GENE1")
    assert p_values(study) == expected
    assert (study.results / "report.html").exists()
    assert not list(tmp_path.rglob("e"))


def test_the_workflow_is_a_module_for_two_studies_at_once(finished, tmp_path):
    first, second = (finished.copy(tmp_path / name) for name in ("first", "second"))
    (second.results / "report.html").unlink()
    imports = "".join(
        f"""
settings = {{
    "samples": "{name}/samples.tsv", "genes": "{name}/genes.gtf", "outdir": "{name}/results",
    "reference": "{name}/genome.fa", "masks": {{"all": {{"max_maf": 0.5}}}}, "export_vcf": True,
}}
module {name}:
    snakefile: "{MODULE}"
    config: settings
use rule * from {name} as {name}_*
"""
        for name in ("first", "second")
    )
    (tmp_path / "Snakefile").write_text(
        f"{imports}\nrule lines:\n    input: rules.second_aggregate.output.genes\n"
        "    output: 'lines.txt'\n    shell: 'wc -l <{input} >{output}'\n"
    )
    options = "--cores", "1", "--rerun-triggers", "mtime"
    succeed(SNAKEMAKE, "first_all", "second_all", "lines", *options, cwd=tmp_path)
    assert first.outputs() == second.outputs() == finished.outputs()
    assert (tmp_path / "lines.txt").read_text().strip() == "4"


def test_a_run_keeps_others_out_of_its_own_folder_only(study):
    with lock(study.folder / "elsewhere"):
        assert "another run is using" in study.refused("--config", "outdir=elsewhere")
        study.run()
    assert not (study.folder / ".snakemake").exists()


HOLD_WITHOUT_FLOCK = """
import errno, fcntl, pathlib, sys
def flock(*_): raise OSError(errno.ENOLCK, "No locks available")
fcntl.flock = flock
from readtrend.workflow.claim import lock
lock(pathlib.Path(sys.argv[1]))
print("held", flush=True)
sys.stdin.read()
"""


def test_runs_are_kept_apart_without_flock_and_a_killed_one_lets_go(tmp_path):
    hold = [sys.executable, "-c", HOLD_WITHOUT_FLOCK, tmp_path]
    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline() == b"held\n"
        assert "another run is using this folder" in command(*hold, input="").stdout
        first.kill()
    assert succeed(*hold, input="") == "held\n"
    assert not (tmp_path / "work/holder").is_symlink()


def test_a_run_needs_no_writable_home(study, tmp_path):
    environment = os.environ | {"HOME": os.devnull, "TMPDIR": str(tmp_path)}
    environment.pop("XDG_CACHE_HOME", None)
    succeed(READTREND, "run", study.config, env=environment)


def test_a_conda_environment_gets_the_package_that_planned_the_run(tmp_path):
    venv.create(tmp_path)
    environment = {"PATH": f"{tmp_path}/bin:{os.defpath}", "READTREND_PACKAGE": str(PACKAGE)}
    succeed(ROOT / "envs/readtrend.post-deploy.sh", env=environment)
    ask = "from readtrend.workflow.location import ROOT; print(ROOT)"
    assert succeed(tmp_path / "bin/python", "-c", ask, env=environment).strip() == str(ROOT)


def test_a_problem_that_only_a_job_finds_is_told_plainly(new_study):
    bam = new_study.folder / "bams/case1.bam"
    data, index = bytearray(bam.read_bytes()), bam.with_suffix(".bam.bai")
    data[len(data) // 2 : len(data) // 2 + 100] = bytes(100)
    bam.write_bytes(data)
    index.touch()
    said = new_study.refused()
    assert "count_reads failed" in said and f"Error: {bam}" in said and 'File "' not in said


def test_run_checks_first_and_tells_every_problem(new_study):
    for missing in "bams/case1.bam", "genes.gtf":
        (new_study.folder / missing).unlink()
    said = new_study.refused()
    assert said == refusal("check", new_study.config) + "\n"
    assert "case1.bam" in said and "genes.gtf" in said


def test_init_writes_a_study_to_fill_in_and_overwrites_nothing(finished, tmp_path, capsys):
    main(["init", str(tmp_path)])
    assert "exists" in refusal("init", tmp_path)
    shutil.copytree(finished.folder / "bams", tmp_path / "bams")
    for name in "samples.tsv", "genome.fa", "genome.fa.fai":
        shutil.copy(finished.folder / name, tmp_path)
    Study(tmp_path).configure(genes=str(finished.folder / "genes.gtf"))
    main(["check", str(tmp_path / "config.yaml")])
    assert "6 cases and 6 controls" in capsys.readouterr().out


def test_count_writes_a_file_for_each_person(new_study, tmp_path):
    main(["count", str(new_study.config), "--to", str(tmp_path / "counts"), "-c", "1"])
    written = {file.name for file in (tmp_path / "counts").iterdir()}
    assert written == {f"{row['sample']}.counts" for row in new_study.sheet()}


def test_the_demo_leaves_a_folder_of_other_files_alone(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "not empty" in refusal("demo", tmp_path)
    assert (tmp_path / "config.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("readtrend.cli", {"numpy", "pydantic", "snakemake"}),
        ("readtrend.workflow.study, readtrend.workflow.resources", {"numpy", "pandas", "pysam"}),
        ("readtrend.workflow.job, readtrend.counts.count", {"pandas", "pydantic"}),
    ],
)
def test_what_starts_often_imports_little(modules, unwanted):
    imported = succeed(sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)")
    assert not unwanted & set(imported.split())


def test_a_deferred_module_is_loaded_by_its_first_use_and_not_by_its_import():
    program = """
import sys
from readtrend.workflow.imports import defer
defer("nbformat"), defer("numpy.testing"), defer("not_installed")
import nbformat, numpy
print("jsonschema" in sys.modules, "numpy.testing.overrides" in sys.modules)
print(nbformat.v4.new_notebook().cells == [])
numpy.testing.assert_equal(1, 1)
"""
    assert succeed(sys.executable, "-c", program).split() == ["False", "False", "True"]


def test_a_run_sets_no_timers_to_look_for_jobs_unless_their_rate_is_limited(finished, tmp_path):
    def timers_of(name, *options):
        count = (
            "import sys, threading, readtrend.cli as cli; timer = threading.Timer;"
            "threading.Timer = lambda *a: print('a timer') or timer(*a); cli.main(sys.argv[1:])"
        )
        study = finished.copy(tmp_path / name)
        (study.results / "report.html").unlink()
        said = succeed(sys.executable, "-c", count, "run", study.config, *options)
        assert (study.results / "report.html").exists()
        return said.count("a timer")

    assert timers_of("free") == 0
    assert timers_of("limited", "--max-jobs-per-timespan", "50/1s") > 0
