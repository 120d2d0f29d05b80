"""Tell the files that readtrend wrote in a folder from the user's own, which it never replaces."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from readtrend.digests import content, digest, read_json, write_json
from readtrend.errors import InputError

RECORDS = ".readtrend"
UNFINISHED = "being written"


@dataclass(frozen=True)
class OwnFiles:
    """Each file has a record of its own, so that many jobs can write at once."""

    folder: Path

    def refuse_others(self, outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
        """Raise InputError if writing the outputs would replace an input or somebody's file."""
        read = {place for path in inputs for place in (path.resolve(), *path.resolve().parents)}
        problems = []
        for path in outputs:
            if path.resolve() in read:
                cause = "is an input, and a result would replace it. Give a copy from elsewhere"
            elif not os.path.lexists(path) or self.is_ours(path):
                continue
            elif self._record(path).exists():
                cause = "was changed after readtrend wrote it. Move or delete it"
            else:
                cause = "was not written by readtrend, and a result would replace it. Move it"
            problems.append(f"{path.absolute()} {cause}, or choose another folder for the results.")
        if problems:
            raise InputError(*problems)

    @contextmanager
    def writing(self, outputs: Collection[Path]) -> Iterator[None]:
        """Take what the block leaves at these places for ours, even if it is killed."""
        for path in outputs:
            self._note(path, UNFINISHED)
        try:
            yield
        finally:
            for path in outputs:
                self.adopt(path)

    def adopt(self, path: Path) -> None:
        """Take the file or folder for ours, as it is now."""
        if path.exists():
            self._note(path, content(path))
        else:
            self._record(path).unlink(missing_ok=True)

    def is_ours(self, path: Path) -> bool:
        written: str = read_json(self._record(path)).get("content", "")
        if not written or path.is_symlink() or not path.exists():
            return False
        return written == UNFINISHED or written == content(path, self.folder / RECORDS / "digests")

    def listed(self) -> list[Path]:
        """All that was written, whether or not it is still there."""
        records = map(read_json, (self.folder / RECORDS).glob("*.json"))
        return sorted(self.folder / record["name"] for record in records if record)

    def _record(self, path: Path) -> Path:
        return self.folder / RECORDS / f"{digest(str(path.relative_to(self.folder)))}.json"

    def _note(self, path: Path, written: str) -> None:
        name = str(path.relative_to(self.folder))
        write_json(self._record(path), {"name": name, "content": written})
