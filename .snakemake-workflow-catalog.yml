usage:
  mandatory-flags:
    desc: Install the readtrend package beside Snakemake first, with `pip install .` in a clone.
    flags: --rerun-triggers mtime
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: false
