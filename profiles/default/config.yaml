# Applies to every run, on top of any cluster profile.
cores: all
# Recipes decide what is redone, and tell Snakemake by this one trigger.
rerun-triggers: [mtime]
max-checksum-file-size: 0
rerun-incomplete: true
# The workflow locks its own output folder, with a lock that a killed run gives up.
nolock: true
scheduler: greedy
scheduler-subsample: 20
show-failed-logs: true
