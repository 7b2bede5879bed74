"""The model that a run starts from, with the labels of its data."""

import logging
from collections.abc import Sequence
from itertools import chain
from typing import Any

from torch import nn
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from absa_extract.core.records import Record
from absa_extract.models.agf.modeling import AgfModel
from absa_extract.models.architectures import ARCHITECTURES, BUNDLED_MODEL, model_type_of
from absa_extract.models.base import AbsaModel
from absa_extract.models.iacos.modeling import IacosModel
from absa_extract.training.recipe import Recipe

logger = logging.getLogger(__name__)

_MOST_UNKNOWN = 0.2
_MOST_SHARING = 1.25  # domains per category, on average
# A trained model's weights depend on these, so a recipe cannot change them.
_STRUCTURE = {
    "pair_head",
    "implicit_tokens",
    "attention",
    "attention_heads",
    "multi_task",
    "pair_size",
    "meaning_size",
    "lowercase",
}


def initial_model(
    recipe: Recipe, train: Sequence[Record], dev: Sequence[Record]
) -> tuple[AbsaModel, PreTrainedTokenizerBase]:
    if recipe.vectors is not None:
        if recipe.architecture != "agf":
            raise ValueError("Only AGF runs on word vectors. Leave --vectors out, or add --recipe agf.")
        return AgfModel.from_vectors(recipe.vectors, (record.text for record in (*train, *dev)), **recipe.config)
    if recipe.encoder is None:
        raise ValueError("This recipe names no encoder. Pass --model ENCODER or, for AGF, --vectors FILE.")

    source = BUNDLED_MODEL if recipe.encoder == "bundled" else recipe.encoder
    model_type = model_type_of(source)
    settings = (label_settings(train) if recipe.architecture == "iacos" else {}) | recipe.config
    if model_type not in ARCHITECTURES:
        model = ARCHITECTURES[recipe.architecture].from_encoder(source, **settings)
    elif model_type != recipe.architecture:
        raise ValueError(f"{recipe.encoder} is an {model_type} model. Pass one of the {model_type} recipes.")
    elif isinstance(model := ARCHITECTURES[model_type].from_pretrained(source), IacosModel):
        _report_categories(model.config.categories, settings["categories"])
        model = model.with_labels(**{name: value for name, value in settings.items() if name not in _STRUCTURE})
    if recipe.freeze_embeddings and isinstance(model, IacosModel):
        model.get_input_embeddings().requires_grad_(False)
    if not recipe.encoder_dropout and isinstance(model, IacosModel):
        switch_off_dropout(model.encoder)
    tokenizer = AutoTokenizer.from_pretrained(source)
    if recipe.encoder == "bundled":
        _require_readable(tokenizer, train)
    return model, tokenizer


def switch_off_dropout(network: nn.Module) -> None:
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0


def label_settings(records: Sequence[Record]) -> dict[str, Any]:
    """The categories and domains of `records`. A model learns to detect the domain if they share few categories."""
    by_domain: dict[str | None, set[str]] = {}
    for record in records:
        by_domain.setdefault(record.domain, set()).update(filter(None, (quad.category for quad in record.annotations)))
    categories = sorted(set().union(*by_domain.values()))
    domains = {domain: sorted(names) for domain, names in by_domain.items() if domain and categories}
    # Domains that share their categories, such as two shops, differ only by which rare ones they happen to lack.
    apart = len(domains) > 1 and sum(map(len, domains.values())) <= _MOST_SHARING * len(categories)
    detect = apart and set().union(*domains.values()) == set(categories)
    kept = {domain: names for domain, names in domains.items() if names or detect}
    return {"categories": categories, "domains": kept, "detect_domain": detect}


def _require_readable(tokenizer: PreTrainedTokenizerBase, records: Sequence[Record]) -> None:
    texts = [record.text[:1000] for record in records[:: 1 + len(records) // 200]]
    pieces = list(chain.from_iterable(tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]))
    if (share := pieces.count(tokenizer.unk_token_id) / max(1, len(pieces))) > _MOST_UNKNOWN:
        raise ValueError(
            f"The bundled model is English, and cannot read {share:.0%} of these texts' words. Start from a "
            "multilingual encoder: --model sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
        )


def _report_categories(old: Sequence[str], new: Sequence[str]) -> None:
    known = {category.casefold() for category in old}
    fresh = [category for category in new if category.casefold() not in known]
    logger.info(
        "Keeping the encoder, the tagger, the pairing and sentiment weights, and those of %d categories. "
        "%d categories are new%s.",
        *(len(new) - len(fresh), len(fresh), f": {', '.join(fresh[:10])}" * bool(fresh) + ", …" * (len(fresh) > 10)),
    )
