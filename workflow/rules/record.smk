rule record_run:
    """Record the resolved config, versions and input fingerprints."""
    input:
        plan=FILES.plan,
        results=RESULTS,
    output:
        config=OUT / "provenance" / "config.yaml",
        run=OUT / "provenance" / "run.json",
    log:
        LOGS / "record_run.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **costs(300, per_1000_people=5),
    params:
        **settings(*EVERY_SETTING),
    script:
        "../../scripts/record_run.py"


RESULTS += rules.record_run.output
