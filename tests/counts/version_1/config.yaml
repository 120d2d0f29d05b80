samples: samples.tsv
genes: exons.bed
reference: genome.fa
masks: {all: {max_maf: 0.5}}
