# Applies to every run, on top of any cluster profile.
cores: all
# Recipes decide what is redone. Snakemake's `code` trigger would recount after every reinstall.
rerun-triggers: [mtime, input]
rerun-incomplete: true
# The workflow locks its own output folder, with a lock that a killed run gives up.
nolock: true
scheduler: greedy
scheduler-subsample: 100
show-failed-logs: true
