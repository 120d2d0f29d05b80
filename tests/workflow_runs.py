"""A very small study, and ways to run it and to see what a run did."""

import csv
import gzip
import multiprocessing
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from readtrend.cli import main
from readtrend.simulate.bam import write_person
from readtrend.simulate.genome import draw_genome
from readtrend.simulate.reads import Sequencing
from readtrend.simulate.study import bam_path, name_people

READTREND = Path(sys.executable).with_name("readtrend")
SNAKEMAKE = Path(sys.executable).with_name("snakemake")
TABLES = ["genes.tsv", "variants.tsv", "ledger.tsv", "quality.tsv", "carriers.tsv"]

_WARM = multiprocessing.get_context("forkserver")
_WARM.set_forkserver_preload(["readtrend.workflow.run", "readtrend.workflow.preload"])


@dataclass(frozen=True)
class Study:
    folder: Path

    @property
    def config(self):
        return self.folder / "config.yaml"

    @property
    def results(self):
        return self.folder / "results"

    @classmethod
    def simulate(cls, folder):
        """Twelve people and three genes. `spare` and `other` are BAM files outside the sheet."""
        rng = np.random.default_rng(1)
        genome = draw_genome(3, 2, (1, 2), 300, rng)
        genome.write(folder)
        variants = sorted(
            changes[index]
            for gene in genome.genes
            for changes in [genome.substitutions(gene)["missense"]]
            for index in range(0, 120, 30)
        )
        people = name_people(6, 6)
        for sample in [*people, "spare", "other"]:
            genotypes = [(variant, 1) for variant in variants if rng.random() < 0.15]
            write_person(bam_path(folder, sample), genome, genotypes, Sequencing(depth=20), rng)
        (folder / "sites.vcf").write_text(
            "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
            + "".join(f"{c}\t{at + 1}\t.\t{r}\t{a}\t.\t.\t.\n" for c, at, r, a in variants[::2])
        )
        study = cls(folder)
        study.write_sheet(
            {
                "sample": sample,
                "status": "case" if case else "control",
                "alignment": f"bams/{sample}.bam",
                "age": rng.integers(30, 70),
                "ldl": round(rng.normal(3, 1), 2),
                "height": round(rng.normal(170, 9), 1),
            }
            for sample, case in people.items()
        )
        study.config.write_text("samples: samples.tsv\ngenes: genes.gtf\nreference: genome.fa\n")
        study.configure(masks={"all": {"max_maf": 0.5}}, export_vcf=True)
        return study

    def copy(self, folder, results=True):
        ignore = None if results else shutil.ignore_patterns("results")
        return Study(shutil.copytree(self.folder, folder, ignore=ignore))

    def configure(self, **settings):
        self.config.write_text(yaml.safe_dump(yaml.safe_load(self.config.read_text()) | settings))

    def sheet(self):
        return read_rows(self.folder / "samples.tsv")

    def write_sheet(self, rows):
        rows = list(rows)
        with (self.folder / "samples.tsv").open("w") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter="\t")
            writer.writeheader()
            writer.writerows(rows)

    def attempt(self, *options):
        """`readtrend run`, several times faster, as it starts with its imports done."""
        shutil.rmtree(self.results / "logs", ignore_errors=True)
        arguments = ["run", str(self.config), "--cores", "1", *options]
        said = self.folder / "said.txt"
        process = _WARM.Process(target=_main, args=(arguments, said))
        process.start()
        process.join()
        return subprocess.CompletedProcess(arguments, process.exitcode, said.read_text())

    def run(self, *options):
        done = self.attempt(*options)
        assert done.returncode == 0, done.stdout
        return self

    def refused(self, *options):
        done = self.attempt(*options)
        assert done.returncode == 1 and "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def rules_run(self):
        return {path.stem for path in self.results.glob("logs/*")}

    def samples_counted(self):
        logs = "".join(log.read_text() for log in self.results.glob("logs/count_reads/*.log"))
        lines = logs.splitlines()
        return {line.removeprefix("Counting ") for line in lines if line.startswith("Counting ")}

    def fresh_outputs(self):
        """Those of a first run on the same inputs."""
        return self.copy(self.folder.with_name("fresh"), results=False).run().outputs()

    def outputs(self):
        """All that a run leaves for the user."""
        found = {name: (self.results / name).read_text() for name in [*TABLES, "report.html"]}
        for vcf in self.results.glob("posteriors.vcf.gz"):
            found[vcf.name] = gzip.decompress(vcf.read_bytes())
        return found


def command(*words, **options):
    """Run a real command, and return it with all that it printed as `stdout`."""
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(words, **merged, **options)


def succeed(*words, **options):
    done = command(*words, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def read_rows(table):
    with table.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _main(arguments, said):
    with said.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    main(arguments)
