import os
import subprocess
import sys

MODULE = """
from readtrend.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), "compiled" if double.stats.cache_misses else "loaded")
"""


def test_a_kernel_runs_with_neither_a_writable_install_nor_a_writable_home(tmp_path):
    (tmp_path / "job.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()
    environment = os.environ | {"HOME": os.devnull, "TMPDIR": str(tmp_path)}
    for name in "XDG_CACHE_HOME", "NUMBA_CACHE_DIR":
        environment.pop(name, None)
    command = [sys.executable, tmp_path / "job.py"]
    answers = [subprocess.check_output(command, env=environment) for _ in range(2)]
    assert answers == [b"42 compiled\n", b"42 loaded\n"]


def test_jobs_that_start_together_compile_once_even_from_a_read_only_install(tmp_path):
    (tmp_path / "job.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()  # Unwritable as a folder, even for root.
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, tmp_path / "job.py"]
    jobs = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(3)]
    answers = sorted(job.communicate()[0] for job in jobs)
    assert answers == [b"42 compiled\n", b"42 loaded\n", b"42 loaded\n"]
