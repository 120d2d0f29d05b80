"""Public data through the whole workflow, with a real gene model."""

import pysam
from study_files import sheet_of
from workflow_runs import Study, read_rows


def run(folder, shared_data, **settings):
    data, study = shared_data / "1kg-chr20", Study(folder)
    study.config.write_text("samples: samples.tsv\n")
    study.configure(genes=f"{data}/refFlat.chr20.txt", reference=f"{data}/20.fa.gz", **settings)
    study.run()
    return [read_rows(study.results / name) for name in ["genes.tsv", "variants.tsv"]]


def test_discovered_sites_fill_missense_and_synonymous_masks(tmp_path, shared_data):
    data = shared_data / "1kg-chr20"
    Study(tmp_path).write_sheet(
        {"id": row["sample"], "status": int(row["centre"] == "BI"), "bam": data / row["alignment"]}
        for row in read_rows(data / "files.tsv")
        if row["platform"] == "ILLUMINA"
    )
    masks = {name: {"consequences": [name], "max_maf": 0.5} for name in ["missense", "synonymous"]}
    genes, variants = run(tmp_path, shared_data, masks=masks)
    tested = {(row["gene"], row["mask"]) for row in genes if row["status"] == "ok"}
    # Neither GotCloud nor readtrend finds a site for the other two masks in these reads.
    assert tested == {
        ("NAA20", "synonymous"),
        ("CRNKL1", "missense"),
        ("CRNKL1", "synonymous"),
        ("C20orf26", "missense"),
    }
    in_masks = {row["pos"]: row["masks"] for row in variants}
    assert (in_masks["20006368"], in_masks["20079360"]) == ("synonymous", "missense")


def test_carriers_from_real_depths_are_the_callers(tmp_path, shared_data):
    path = shared_data / "vcf" / "exome-chr20.vcf.gz"
    with pysam.VariantFile(path) as file:
        (tmp_path / "samples.tsv").write_text(sheet_of(file.header.samples))
        genes, variants = run(tmp_path, shared_data, allele_depths=str(path))
        # The file holds some people twice, and the run keeps one copy.
        kept = [row["sample"] for row in read_rows(tmp_path / "results" / "quality.tsv")]
        called = {
            str(record.pos): sum(1 in record.samples[sample]["GT"] for sample in kept)
            for record in file
        }
    assert len(variants) >= len(called)
    masked = [row for row in variants if row["masks"] != "NA" and row["minor_allele"] == "alt"]
    gaps = [
        abs(float(row["case_carriers"]) + float(row["control_carriers"]) - called[row["pos"]])
        for row in masked
    ]
    assert len(gaps) > 80 and sum(gap < 0.5 for gap in gaps) > 0.9 * len(gaps)
    p_values = [float(row["combined_p"]) for row in genes if row["status"] == "ok"]
    assert min(p_values) > 0.05 / len(p_values)
