"""Informative and adaptive negative pairs (Xu et al., 2024, Section 3.4)."""

import numpy as np
import torch
from torch import Tensor

from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.pairs import pair_up, tagged_spans


def negative_pairs(config: IacosConfig, tag_logits: Tensor, word_counts: Tensor, gold_pairs: Tensor) -> Tensor:
    """Y⁻ = A × O − Y⁺, where A and O are decoded from the tag logits of the running forward pass.

    Random draws use torch's global generator, which checkpoints save, so a resumed run repeats them.

    Returns:
        Pairs, `(n_negatives, 5)`.
    """
    if config.negatives == "none":
        return gold_pairs[:0]
    if config.negatives == "random":
        tag_logits = torch.rand_like(tag_logits)
    gold = gold_pairs.cpu().numpy()
    aspects, opinions = tagged_spans(tag_logits.cpu().numpy(), word_counts.cpu().numpy())
    if config.gold_span_negatives:
        aspects = np.unique(np.concatenate([aspects, gold[:, [0, 1, 2]]]), axis=0)
        opinions = np.unique(np.concatenate([opinions, gold[:, [0, 3, 4]]]), axis=0)

    candidates = pair_up(aspects, opinions)
    extent = (len(tag_logits), *[tag_logits.shape[1] + 1] * 4)
    is_gold = np.isin(np.ravel_multi_index(tuple(candidates.T), extent), np.ravel_multi_index(tuple(gold.T), extent))
    negatives = torch.from_numpy(candidates[~is_gold])
    if len(negatives) > config.max_negatives:
        negatives = negatives[torch.randperm(len(negatives))[: config.max_negatives]]
    return negatives.to(gold_pairs.device)
