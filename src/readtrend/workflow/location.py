"""Where the Snakefile, scripts and profiles are: inside an installed package, or in a clone."""

from readtrend.sources import PACKAGE

ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "Snakefile"
MODULE = ROOT / "workflow" / "Snakefile"
SCRIPTS = ROOT / "scripts"
PROFILES = ROOT / "profiles"
