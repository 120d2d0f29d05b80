"""Run R's SKATBinary_Robust on genotypes."""

import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

SCRIPT = """
suppressMessages(library(SKAT))
people <- read.csv("people.csv")
null <- SKAT_Null_Model(reformulate(c("1", names(people)[-1]), "case"), people, out_type = "D",
                        Adjustment = FALSE)
genotypes <- file("genotypes", "rb")
cat("p,seconds\\n")
for (sites in scan("sizes", quiet = TRUE)) {
    Z <- matrix(readBin(genotypes, "integer", sites * nrow(people), size = 1), nrow(people))
    start <- proc.time()
    p <- tryCatch(suppressWarnings(SKATBinary_Robust(Z, null)$p.value), error = function(e) NA)
    cat(p, ",", sum((proc.time() - start)[1:2]), "\\n", sep = "")
}
"""


def r_skat(genes, case, covariate=None):
    """The p-value and CPU seconds of each gene, given as sites by people with 9 for missing."""
    people = pd.DataFrame({"case": case.astype(int), "covariate": covariate}).dropna(axis=1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        people.to_csv(folder / "people.csv", index=False)
        np.savetxt(folder / "sizes", [len(gene) for gene in genes], fmt="%d")
        np.vstack(genes).astype(np.int8).tofile(folder / "genotypes")
        (folder / "skat.R").write_text(SCRIPT)
        printed = subprocess.check_output(["Rscript", "skat.R"], cwd=folder, text=True)
    return pd.read_csv(io.StringIO(printed))
