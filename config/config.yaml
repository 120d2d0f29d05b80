# What plain `snakemake` runs: the demo study, which is simulated on first use.
# Every key is described in README.md beside this file. Paths start from this folder.
samples: ../demo/samples.tsv
genes: ../demo/genes.gtf
reference: ../demo/genome.fa
outdir: ../results
