"""Simulate the demo study once, and never on top of somebody's own files."""

import sys
from pathlib import Path

from readtrend.errors import InputError

MARKER = ".readtrend-demo"


def ensure_demo_study(directory: Path) -> Path:
    """The config of the demo study in `directory`, which is simulated unless it is there."""
    marker, config = directory / MARKER, directory / "config.yaml"
    if marker.exists() and marker.read_text() == "complete":
        return config
    if not marker.exists() and directory.exists() and any(directory.iterdir()):
        raise InputError(f"{directory} is not empty. Give the demo a new or empty folder.")

    from readtrend.simulate.demo import write_demo_study

    print(f"Simulating a study in {directory}", file=sys.stderr)
    directory.mkdir(parents=True, exist_ok=True)
    marker.touch()
    write_demo_study(directory)
    marker.write_text("complete")
    return config
