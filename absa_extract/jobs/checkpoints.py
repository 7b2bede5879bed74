"""The finished blocks of an extraction, kept in a folder beside its output until that is whole."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from absa_extract.core.extractions import Extraction
from absa_extract.data.tables.writers import json_line, replacing

# Raise this whenever a block's content changes, or the same file could give other rows.
_FORMAT = 2
_BLOCK = re.compile(r"\d{7,}\.block")
_PARTIAL = re.compile(r".+\.\d+\.partial")


class Checkpoints:
    """One file per block of reviews, with one line per review. A file gets its name only once it is whole on disk."""

    def __init__(self, output: Path) -> None:
        output = output.resolve() if output.is_symlink() else output
        # The name leaves out the output's ending, so that a run can be finished in another format.
        self.folder = output.with_name(f"{output.stem}.unfinished")
        self._identity_file, self._lock_file = self.folder / "run.json", self.folder / "lock"

    @contextmanager
    def claimed(self, identity: dict[str, Any], *, restart: bool) -> Iterator[None]:
        """Hold the folder for one run, and remove it if the run ends without an error.

        Args:
            identity: The run's input, model and options. Blocks that were made with others are never reused.
            restart: Discard the blocks of an earlier run.
        """
        self._refuse_foreign_folder()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock_file).acquire(blocking=False)
        except Timeout:
            raise ValueError(f"Another run is writing to {self.folder}. Wait for it, or choose another name.") from None
        with lock:
            identity = identity | {"format": _FORMAT}
            if restart:
                self._delete(_BLOCK)
            elif self._files(_BLOCK):
                self._require_same(identity)
            self._delete(_PARTIAL)
            self._write(self._identity_file, json.dumps(identity).encode())
            yield
            self._delete(_BLOCK)
            self._identity_file.unlink()
        # Windows cannot delete the lock while it is open. The folder stays if someone has put other files in it.
        with suppress(OSError):
            self._lock_file.unlink(missing_ok=True)
            self.folder.rmdir()

    def has(self, index: int) -> bool:
        return self._path(index).exists()

    def save(self, index: int, extractions: Iterable[Extraction]) -> None:
        self._write(self._path(index), b"".join(map(json_line, extractions)))

    def load(self, index: int, size: int) -> list[Extraction]:
        """The block's extractions, of which there must be `size`."""
        with suppress(ValueError, TypeError):
            extractions = [Extraction(*json.loads(line)) for line in self._path(index).read_bytes().splitlines()]
            if len(extractions) == size:
                return extractions
        raise ValueError(f"{self._path(index)} is damaged. Delete it, and run the same command again.")

    def count(self) -> int:
        """How many reviews are saved."""
        return sum(path.read_bytes().count(b"\n") for path in self._files(_BLOCK))

    def _earlier_identity(self) -> dict[str, Any]:
        """Empty if the folder has no `run.json` that an extraction wrote."""
        with suppress(OSError, ValueError):
            earlier = json.loads(self._identity_file.read_bytes())
            if isinstance(earlier, dict) and earlier.keys() >= {"input", "model", "options"}:
                return earlier
        return {}

    def _refuse_foreign_folder(self) -> None:
        if not self.folder.exists() or self._earlier_identity():
            return
        # A run that was killed as it began leaves an empty lock, and perhaps a part of `run.json`.
        leftovers = list(self.folder.glob("run.json.*.partial"))
        if self._lock_file.is_file() and not self._lock_file.stat().st_size:
            leftovers.append(self._lock_file)
        if not self.folder.is_dir() or any(path not in leftovers for path in self.folder.iterdir()):
            raise ValueError(
                f"The run would keep its work in {self.folder}, which holds something else. "
                "Move that, or choose another output."
            )

    def _require_same(self, identity: dict[str, Any]) -> None:
        earlier = self._earlier_identity()
        if earlier.get("format") != identity["format"]:
            raise ValueError(
                f"The run in {self.folder} was started by another version of absa-extract. Finish it with that "
                "version, pass --restart to discard it, or choose another output."
            )
        if changed := [name for name in identity if earlier.get(name) != identity[name]]:
            raise ValueError(
                f"The {changed[0]} changed since the run in {self.folder} was stopped, so it cannot "
                "be resumed. Pass --restart to discard it, or choose another output."
            )

    def _files(self, pattern: re.Pattern[str]) -> list[Path]:
        return [path for path in self.folder.glob("*") if pattern.fullmatch(path.name)]

    def _delete(self, pattern: re.Pattern[str]) -> None:
        for path in self._files(pattern):
            path.unlink()

    def _path(self, index: int) -> Path:
        return self.folder / f"{index:07}.block"

    def _write(self, path: Path, content: bytes) -> None:
        with replacing(path) as partial, partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
