"""Saving and pushing from the Trainer, with no pickle in the result."""

from pathlib import Path
from typing import Any

from transformers import Trainer
from transformers.trainer_utils import HubStrategy

# The stock Trainer's options for its card. Those that map to `None` only fill in its prose, which our card replaces.
_CARD_OPTIONS = {
    "language": "language",
    "license": "license",
    "finetuned_from": "base_model",
    "dataset_tags": "datasets",
    **dict.fromkeys(("model_name", "tasks", "dataset", "dataset_args")),
}


class PushingTrainer(Trainer):
    """The stock Trainer saves its arguments as a pickle, and uploads all of `output_dir`."""

    model: Any

    def init_hf_repo(self, *args: Any, **kwargs: Any) -> None:
        if self.args.hub_strategy in (HubStrategy.CHECKPOINT, HubStrategy.ALL_CHECKPOINTS):
            raise ValueError('Checkpoints hold pickles, so they are never uploaded. Use hub_strategy="every_save".')
        super().init_hf_repo(*args, **kwargs)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Write the configuration, weights, tokenizer and card, and no pickle."""
        super().save_model(output_dir, _internal_call=True)  # An internal call does not push.
        if self.args.should_save:
            (Path(output_dir or self.args.output_dir or ".") / "training_args.bin").unlink()
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub(commit_message="Model save")

    def push_to_hub(  # type: ignore[override]
        self, commit_message: str | None = "End of training", *, repo_id: str | None = None, **options: Any
    ) -> Any:
        """Upload the model, tokenizer and card to `repo_id` or `args.hub_model_id`, and nothing else of `output_dir`.

        `options` are those of the model's `push_to_hub`, by default the `hub_…` arguments, and those of the stock
        Trainer's card, such as `license`. The call returns when the upload has ended.
        """
        args = self.args
        self.callback_handler.on_push_begin(args, self.state, self.control)
        if not self.is_world_process_zero():
            return None
        options.pop("blocking", None)
        metadata = {entry: options.pop(option, None) for option, entry in _CARD_OPTIONS.items()}
        defaults = {"token": args.hub_token, "revision": args.hub_revision, "private": args.hub_private_repo}
        options["metadata"] = {entry: metadata[entry] for entry in metadata if entry} | options.get("metadata", {})
        repo_id = repo_id or args.hub_model_id or Path(args.output_dir or ".").absolute().name
        chosen = defaults | {name: value for name, value in options.items() if value is not None}
        return self.model.push_to_hub(repo_id, tokenizer=self.processing_class, commit_message=commit_message, **chosen)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        if self.args.hub_strategy != HubStrategy.END:
            self.push_to_hub(f"Training in progress, step {self.state.global_step}")
