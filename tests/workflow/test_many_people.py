import numpy as np
from workflow_runs import READTREND, succeed


def test_shards_that_share_a_job_give_the_results_of_one(tmp_path):
    """Just past 2,000 people, a job's 1,000 genes are two shards."""
    rng, people = np.random.default_rng(1), [f"p{number}" for number in range(2001)]
    genes = (f"1\t{100 * gene}\t{100 * gene + 50}\tG{gene}\n" for gene in range(1000))
    (tmp_path / "genes.bed").write_text("".join(genes))
    sheet = (f"{name}\t{number % 2}\n" for number, name in enumerate(people))
    (tmp_path / "samples.tsv").write_text("sample\tstatus\n" + "".join(sheet))
    lines = [
        "##fileformat=VCFv4.2",
        "##contig=<ID=1>",
        '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + "\t".join(people),
    ]
    for gene in 0, 499, 500, 999:
        cells = rng.choice(["20,0", "19,1", "9,10"], len(people), p=[0.97, 0.025, 0.005])
        lines.append(f"1\t{100 * gene + 9}\t.\tA\tC\t.\t.\t.\tAD\t" + "\t".join(cells))
    (tmp_path / "reads.vcf").write_text("\n".join(lines) + "\n")
    config = tmp_path / "config.yaml"
    config.write_text("samples: samples.tsv\ngenes: genes.bed\nallele_depths: reads.vcf\n")

    for outdir, size, shards in ("parts", "auto", 2), ("whole", 1000, 1):
        succeed(READTREND, "run", config, "--config", f"outdir={outdir}", f"genes_per_job={size}")
        assert len(list((tmp_path / outdir).glob("work/shards/*"))) == shards
    for table in "genes.tsv", "variants.tsv":
        assert (tmp_path / "parts" / table).read_text() == (tmp_path / "whole" / table).read_text()
