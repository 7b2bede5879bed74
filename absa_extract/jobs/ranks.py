"""This process's place among those that `accelerate launch` started."""

import os
from datetime import timedelta
from typing import Any

import torch

# A process that fails ends all the others, so a long wait can only mean that the work is uneven.
_BARRIER_TIMEOUT = timedelta(days=7)


class Ranks:
    def __init__(self, device: str | None) -> None:
        self.device, self.index, self.count = device, 0, 1
        self._state: Any = None
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            from accelerate import PartialState

            # Apple's one GPU cannot be shared out, and the exported graphs do not run on it.
            on_cpu = device == "cpu" or torch.backends.mps.is_available() or not torch.accelerator.is_available()
            self._state = PartialState(cpu=on_cpu, timeout=_BARRIER_TIMEOUT)
            self.device = "cpu" if on_cpu else str(self._state.device)
            self.index, self.count = self._state.process_index, self._state.num_processes

    @property
    def is_first(self) -> bool:
        return self.index == 0

    def wait(self) -> None:
        if self._state is not None:
            self._state.wait_for_everyone()
