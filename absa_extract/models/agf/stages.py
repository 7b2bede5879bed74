"""AGF's stages of training, in the paper's order."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from absa_extract.core.tagging import IGNORED_TAG
from absa_extract.models.agf.modeling import AgfModel
from absa_extract.models.agf.processing import AgfExample

STAGES = ("aspects", "opinions", "sentiment")


class AgfStage(nn.Module):
    """The networks that one stage trains, so that its optimiser and checkpoints hold nothing else.

    `aspects` is ATE; `opinions` is TOWE alone, which is also the warm-up of joint training;
    `sentiment` is TOWE and ATSA jointly (Eq. 12), or ATSA alone in AGF-p.
    """

    def __init__(self, model: AgfModel, name: str) -> None:
        super().__init__()
        self.name = name
        self.networks = nn.ModuleDict({name: model.networks[name]})
        if name == "sentiment" and model.config.variant == "agf":
            self.networks["opinions"] = model.networks["opinions"]
        elif name == "sentiment" and model.config.variant == "agf-t":
            # The warm-up is the separately trained tagger, so joint training goes on from a copy of it.
            model.networks["guide"].load_state_dict(model.networks["opinions"].state_dict())
            self.networks["opinions"] = model.networks["guide"]
        self._run = partial(model, networks=self.networks)

    @property
    def device(self) -> Any:
        return next(self.parameters()).device

    def examples(self, sentences: Sequence[AgfExample]) -> list[AgfExample]:
        if self.name == "aspects":
            return list(sentences)
        return [AgfExample(window, [triplet]) for window, triplets in sentences for triplet in triplets]

    def forward(self, tags: Tensor, sentiments: Tensor | None = None, **inputs: Tensor) -> dict[str, Tensor]:
        outputs = self._run(**inputs)
        losses = []
        if "tag_logits" in outputs:
            total = functional.cross_entropy(outputs["tag_logits"].flatten(0, 1), tags.flatten(), reduction="sum")
            losses.append(total / (tags != IGNORED_TAG).sum().clamp(min=1))
        if sentiments is not None and "sentiment_logits" in outputs:
            losses.append(functional.cross_entropy(outputs["sentiment_logits"], sentiments))
        return {"loss": sum(losses[1:], losses[0])}

    def tag(self, **inputs: Tensor) -> tuple[None, Tensor]:
        return None, self._run(**inputs)["tag_logits"]

    def classify(self, state: None, **marked: Tensor) -> dict[str, Tensor]:
        return {} if self.name == "aspects" else self._run(**marked)
