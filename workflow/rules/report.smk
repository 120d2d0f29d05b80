rule report:
    """Draw the report, one file that opens offline."""
    input:
        recipe=FILES.recipe("report"),
        page=rules.aggregate.output.page,
    output:
        report=OUT / "report.html",
    log:
        LOGS / "report.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("report", PLAN),
    script:
        "../../scripts/report.py"


rule record_run:
    """Record the resolved config, versions and input fingerprints."""
    input:
        recipe=FILES.recipe("record_run"),
        plan=FILES.plan,
        report=rules.report.output.report,
    output:
        config=OUT / "provenance" / "config.yaml",
        run=OUT / "provenance" / "run.json",
    log:
        LOGS / "record_run.log",
    localrule: True
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("record_run", PLAN),
    script:
        "../../scripts/record_run.py"
