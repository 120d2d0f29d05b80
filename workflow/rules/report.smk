# Without status, the page that compares the traits is the study's report.
TRAITS_PAGE = "traits.html" if HAS_STATUS else "report.html"


rule report:
    """Draw the report, one file that opens offline, and the figures for a paper."""
    input:
        facts=rules.aggregate.output.facts,
        ranked=rules.aggregate.output.ranked,
    output:
        report=(OUT if HAS_STATUS else WORK) / "report.html",
        figures=directory(OUT / "figures"),
    log:
        LOGS / "report.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(600, per_1000_people=10, per_1000_genes=20),
    params:
        traits_page=TRAITS_PAGE if FURTHER_TRAITS else "",
    script:
        "../../scripts/report.py"


use rule report as report_trait with:
    input:
        facts=rules.aggregate_trait.output.facts,
        ranked=rules.aggregate_trait.output.ranked,
    output:
        report=OUT / "traits" / "{trait}" / "report.html",
        figures=directory(OUT / "traits" / "{trait}" / "figures"),
    log:
        LOGS / "report_trait" / "{trait}.log",
    params:
        traits_page=f"../../{TRAITS_PAGE}",


rule compare_traits:
    """Set the traits side by side."""
    input:
        **OF_PEOPLE,
        facts=of_every_trait("facts"),
        ranked=of_every_trait("ranked"),
    output:
        page=OUT / TRAITS_PAGE,
    log:
        LOGS / "compare_traits.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(600, per_1000_people=10, per_1000_genes=20),
    params:
        pages=["report.html"] * HAS_STATUS + expand("traits/{t}/report.html", t=FURTHER_TRAITS),
    script:
        "../../scripts/compare_traits.py"


rule script_igv:
    """Write the IGV script. It alone needs the alignments' paths, which may change by themselves."""
    input:
        sitters=of_every_trait("sitters"),
        plan=FILES.plan,
    output:
        script=OUT / "igv.batch",
    log:
        LOGS / "script_igv.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **costs(500, per_1000_people=5),
    params:
        **settings("samples", "columns", "covariates", "traits"),
        **settings("people", "allele_depths", "reference"),
    script:
        "../../scripts/script_igv.py"


RESULTS += rules.script_igv.output if MANIFEST else []
RESULTS += rules.report.output if HAS_STATUS else []
RESULTS += expand(rules.report_trait.output, trait=FURTHER_TRAITS)
RESULTS += rules.compare_traits.output if FURTHER_TRAITS else []
