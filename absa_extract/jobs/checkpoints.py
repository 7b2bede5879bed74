"""The finished blocks of an `extract` run, kept beside its output until that is whole."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from absa_extract.data.tables.writers import replacing


class Checkpoints:
    """One file per block, with one line per review. A file gets its name only once it is on the disk, whole."""

    def __init__(self, output: Path) -> None:
        output = output.resolve() if output.is_symlink() else output
        self.folder = output.with_name(f"{output.stem}.unfinished")  # so that a run can end in another format
        self._identity_file = self.folder / "run.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / "lock").acquire(blocking=False)
        except Timeout:
            raise ValueError(f"Another run is writing to {self.folder}. Wait for it, or choose another name.") from None
        with lock:
            yield

    def begin(self, identity: dict[str, Any], *, restart: bool) -> None:
        """Keep the blocks of an earlier run only if it had the same input, model and options."""
        if self._identity_file.exists() and not restart:
            earlier = json.loads(self._identity_file.read_bytes())
            changed = [name for name in identity if earlier.get(name) != identity[name]]
            if not changed:
                return
            if any(self.folder.glob("*.block")):
                raise ValueError(
                    f"The {' and the '.join(changed)} changed since the run in {self.folder} was stopped, so it cannot "
                    "be resumed. Pass --restart to discard it, or choose another output."
                )
        for path in self.folder.glob("*.block"):
            path.unlink()
        self._write(self._identity_file, json.dumps(identity).encode())

    def has(self, index: int) -> bool:
        return self._path(index).exists()

    def save(self, index: int, lines: Sequence[bytes]) -> None:
        self._write(self._path(index), b"".join(lines))

    def count(self) -> int:
        return sum(path.read_bytes().count(b"\n") for path in self.folder.glob("*.block"))

    def lines(self) -> Iterator[bytes]:
        index = 0
        while self.has(index):
            yield from self._path(index).read_bytes().splitlines()
            index += 1

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, index: int) -> Path:
        return self.folder / f"{index:07}.block"

    def _write(self, path: Path, content: bytes) -> None:
        with replacing(path) as partial, partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
