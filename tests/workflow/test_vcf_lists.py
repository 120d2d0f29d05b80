import pysam
from study_files import configure, sheet_of, vcf
from workflow_runs import Study


def test_a_list_of_files_with_a_chromosome_too_long_for_tabix(tmp_path):
    calls = "GT:AD 0/1:15,15" + " 0/0:30,0" * 19
    samples = [f"s{number}" for number in range(20)]
    files = [
        vcf(f"{place} . A C . . . {calls}", samples=" ".join(samples))
        for place in ("1A 5", "3B 800000005")
    ]
    genes = "1A\t0\t9\tG\n3B\t800000000\t800000009\tH\n"
    configure(
        tmp_path, samples=sheet_of(samples), genes=genes, allele_depths=files, export_vcf=True
    )
    results = Study(tmp_path).run().results
    assert (results / "posteriors.vcf.gz.csi").exists()
    with pysam.VariantFile(results / "posteriors.vcf.gz") as exported:
        assert exported.header.version == "VCFv4.3"  # in which GP holds probabilities
        [record] = exported.fetch("3B", 800_000_000, 800_000_009)
        assert record.samples["s0"]["GP"][1] > 0.99
