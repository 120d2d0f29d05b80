# Run one study: `snakemake --configfile CONFIG`, or plain `snakemake` for config/config.yaml.

from readtrend.workflow.demo import ensure_demo_study
from readtrend.workflow.exits import plain_errors
from readtrend.workflow.location import ROOT
from readtrend.workflow.study import read_config, refuse_unquotable_folder

with plain_errors():
    study = read_config(
        workflow.overwrite_configfiles or [ROOT / "config" / "config.yaml"],
        workflow.config_settings.config,
    )
    if study.samples.resolve().parent == ROOT / "demo":
        ensure_demo_study(ROOT / "demo")
config = study.model_dump(mode="json")


# Each study keeps Snakemake's state in its own folder, so studies never disturb each other.
workdir: study.outdir


include: "workflow/Snakefile"


onstart:
    with plain_errors():
        refuse_unquotable_folder(workflow)


rule default:
    default_target: True
    input:
        rules.all.input,
