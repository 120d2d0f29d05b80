from readtrend.workflow.job import running
from readtrend.workflow.record import record_run

with running(snakemake) as job:
    record_run(job.plan, job.output.config, job.output.run)
    if not job.plan.config["export_vcf"]:
        # An earlier run's export would no longer match the tables beside it.
        for stale in "posteriors.vcf.gz", "posteriors.vcf.gz.tbi":
            (job.files.outdir / stale).unlink(missing_ok=True)
