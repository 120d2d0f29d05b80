OF_PEOPLE = dict(
    cohort=FILES.cohort,
    people=rules.find_people.output.people,
    relatives=rules.find_people.output.relatives,
    checks=rules.find_people.output.checks,
    quality=rules.estimate_read_model.output.quality,
    dropped=rules.gather_counts.output.dropped if MANIFEST else [],
)


rule aggregate:
    """Join the shards into the result tables."""
    input:
        **tests_of("status"),
    output:
        **tables_in(OUT if HAS_STATUS else WORK, WORK),
    log:
        LOGS / "aggregate.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1500, per_1000_people=80, per_1000_genes=40, minutes=0.1),
    params:
        **settings("model", "seed", "reads", "ps4", "condition_on", "covariates"),
        **settings("allele_depths", "sites", "groups"),
    script:
        "../../scripts/aggregate.py"


use rule aggregate as aggregate_trait with:
    input:
        **tests_of("{trait}"),
    output:
        **tables_in(OUT / "traits" / "{trait}", TRAIT),
    log:
        LOGS / "aggregate_trait" / "{trait}.log",


rule list_people:
    """Write the tables of people, which all traits share."""
    input:
        **OF_PEOPLE,
        trait=[] if FURTHER_TRAITS else of_trait(FILES.trait),
    output:
        quality=OUT / "quality.tsv",
        relatives=OUT / "relatives.tsv",
        ledger=[] if HAS_STATUS else OUT / "ledger.tsv",
    log:
        LOGS / "list_people.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **costs(500, per_1000_people=5),
    script:
        "../../scripts/list_people.py"


RESULTS += rules.aggregate.output if HAS_STATUS else []
RESULTS += expand(rules.aggregate_trait.output, trait=FURTHER_TRAITS)
RESULTS += rules.list_people.output
