"""A schedule that suits the size of the data and of the encoder."""

import math
from typing import Any

_STEPS = 250  # A few dozen texts need this many. More steps only learn them by heart.
_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 50
_EVALUATIONS = 10
_MINILM_RATE, _MINILM_WIDTH = 1.5e-4, 384
_FEWEST_DEV_TEXTS_TO_SELECT = 100


def fitted_schedule(
    n_train: int, n_dev: int, encoder_width: int, epochs: float | None = None, n_devices: int = 1
) -> dict[str, Any]:
    """Settings of `TrainingArguments`. Small sets get small batches and many epochs, large ones the reverse.

    The devices share each batch, so that several take as many steps as one would.
    """
    batch_size = 8 if n_train < 500 else 16 if n_train < 10_000 else 32
    per_device = max(1, batch_size // n_devices)
    steps_per_epoch = math.ceil(n_train / (per_device * n_devices))
    wanted_steps = _STEPS * math.sqrt(max(1, n_train / 200))
    epochs = epochs or min(max(round(wanted_steps / steps_per_epoch), _FEWEST_EPOCHS), _MOST_EPOCHS)
    interval = steps_per_epoch * math.ceil(epochs / _EVALUATIONS)
    return {
        "per_device_train_batch_size": per_device,
        "num_train_epochs": epochs,
        "learning_rate": _MINILM_RATE * min(1, _MINILM_WIDTH / encoder_width) ** 2,
        **{f"{action}_strategy": "steps" for action in ("logging", "save", *(["eval"] if n_dev else []))},
        **{f"{action}_steps": interval for action in ("logging", "save", "eval")},
        # On a small dev set, the best epoch is mostly the luckiest.
        "load_best_model_at_end": n_dev >= _FEWEST_DEV_TEXTS_TO_SELECT,
    }
