rule report:
    """Draw the report, one file that opens offline."""
    input:
        page=rules.aggregate.output.page,
    output:
        report=OUT / "report.html",
    log:
        LOGS / "report.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(600, per_1000_people=10, per_1000_genes=20),
    script:
        "../../scripts/report.py"


RESULTS += rules.report.output
