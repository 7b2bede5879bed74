"""Model folders under runs/, each trained once, with the minutes that it took."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from threading import Event, Thread

RUNS = Path("runs")
_CLOCK_INTERVAL = 5  # seconds that a killed run can lose


def trained(folder: Path, train: Callable[[], object]) -> float:
    """Call `train` unless an earlier call finished. Returns the minutes of all calls together."""
    clock = _clock(folder)
    earlier = float(clock.read_text()) if clock.exists() and folder.exists() else 0.0
    if (folder / "README.md").exists():  # the last file that training writes
        return earlier
    clock.parent.mkdir(exist_ok=True)
    started, finished = time.monotonic(), Event()

    def write_clock() -> None:
        partial = clock.with_suffix(".partial")
        partial.write_text(str(earlier + (time.monotonic() - started) / 60))
        partial.replace(clock)

    def keep_time() -> None:
        while not finished.wait(_CLOCK_INTERVAL):
            write_clock()

    timer = Thread(target=keep_time)
    timer.start()
    try:
        train()
    finally:
        finished.set()
        timer.join()
        write_clock()
    return float(clock.read_text())


def discard(folder: Path) -> None:
    shutil.rmtree(folder)
    _clock(folder).unlink()


def _clock(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.minutes")
