from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import tiny
import torch
from transformers import AutoModel, AutoTokenizer

from absa_extract import IacosConfig
from absa_extract.core.inference import Extractor, Options
from absa_extract.models.iacos.paper_head import AttentionPool
from absa_extract.training.negatives import negative_pairs

ENCODERS = {
    "bert": ("bert", tiny.wordpiece_tokenizer, {}),
    "roberta-bpe": ("roberta", partial(tiny.learned_tokenizer, "bpe"), {}),
    "xlm-roberta-unigram": ("xlm-roberta", partial(tiny.learned_tokenizer, "unigram"), {}),
    "distilbert": ("distilbert", tiny.wordpiece_tokenizer, {"hidden_dim": 64}),
    "electra": ("electra", tiny.wordpiece_tokenizer, {"embedding_size": 16}),
    "deberta-v2": ("deberta-v2", tiny.wordpiece_tokenizer, {}),
    "modernbert": ("modernbert", partial(tiny.learned_tokenizer, "bpe"), {}),
}


def training_batch(model, encoder, records=tiny.RECORDS):
    processor = model.make_processor(AutoTokenizer.from_pretrained(encoder))
    return {name: torch.from_numpy(array) for name, array in processor.collate(processor.examples(records)).items()}


@pytest.mark.parametrize("name", ENCODERS)
def test_any_encoder_ignores_padding_and_survives_saving(name, tmp_path):
    model_type, tokenizer, settings = ENCODERS[name]
    encoder = tiny.save_encoder(tmp_path / "encoder", model_type, tokenizer(), **settings)
    model = tiny.iacos(encoder).eval()
    together, alone = training_batch(model, encoder), training_batch(model, encoder, tiny.RECORDS[:1])
    logits = model(**alone).tag_logits
    torch.testing.assert_close(model(**together).tag_logits[:1, : logits.shape[1]], logits)

    model.save_pretrained(tmp_path / "model")
    torch.testing.assert_close(AutoModel.from_pretrained(tmp_path / "model")(**together).loss, model(**together).loss)
    assert str(tmp_path) not in (tmp_path / "model" / "config.json").read_text()


def test_the_encoder_keeps_its_pretrained_weights(encoder):
    pretrained = AutoModel.from_pretrained(encoder).state_dict()
    assert all(torch.equal(value, pretrained[name]) for name, value in tiny.iacos(encoder).encoder.state_dict().items())


@pytest.mark.parametrize("implicit_tokens", [True, False])
def test_input_layout(encoder, implicit_tokens):
    batch = training_batch(tiny.iacos(encoder, implicit_tokens=implicit_tokens), encoder, tiny.RECORDS[:1])
    tokens = AutoTokenizer.from_pretrained(encoder).convert_ids_to_tokens(batch["input_ids"][0])
    assert tokens == ["[CLS]", "the", "mat", "is", "grippy", ".", *["[UNK]"] * 2 * implicit_tokens, "[SEP]"]
    assert batch["slot_positions"].tolist() == [[*([6, 7] if implicit_tokens else [0, 0]), 1, 2, 3, 4, 5]]
    assert batch["tags"].tolist() == [[*([4, 8] if implicit_tokens else [-100, -100]), 0, 4, 0, 8, 0]]


@pytest.mark.parametrize("name", ["bert", "roberta-bpe"])
def test_special_token_lookalikes_are_ordinary_text(encoder, name):
    tokenizer = ENCODERS[name][1]()
    [[window]] = (
        tiny.iacos(encoder).make_processor(tokenizer).cutter.cut(["[SEP] [CLS] [IA] [IO] [PAD] </s> <s> <pad>"])
    )
    assert not {piece for word in window.pieces for piece in word} & set(tokenizer.all_special_ids)


def test_gold_labels_as_logits_decode_to_the_gold_records(encoder):
    processor = tiny.iacos(encoder).make_processor(AutoTokenizer.from_pretrained(encoder))

    class Oracle:
        workers, batch_pieces = 0, 1000

        def __init__(self, record):
            self.gold = processor.collate(processor.examples([record]))

        def tag(self, inputs):
            return None, np.eye(9)[self.gold["tags"]]

        def classify(self, state, candidates):
            logits = np.full((len(candidates["pairs"]), len(processor.config.labels)), -9.0)
            for *slots, category, sentiment in self.gold["quads"][0]:
                logits[(candidates["pairs"][:, 1:] == slots).all(axis=1), 3 * category + sentiment] = 9
            return {"label_logits": logits}

    for record in tiny.RECORDS:
        [found] = Extractor(processor, Oracle(record))([record.text], Options())
        assert {replace(annotation, score=None, evidence=None) for annotation in found} == set(record.annotations)


def test_attention_pool_is_multi_head_attention():
    torch.manual_seed(0)
    pool, reference = AttentionPool(16, 4, 0.0), torch.nn.MultiheadAttention(16, 4, batch_first=True)
    with torch.no_grad():
        reference.in_proj_weight.copy_(torch.cat([torch.eye(16), pool.key.weight, pool.value.weight]))
        reference.in_proj_bias.copy_(torch.cat([torch.zeros(16), torch.randn(16), pool.value.bias]))
        reference.out_proj.load_state_dict(pool.output.state_dict())
    states = torch.randn(1, 6, 16)
    expected = reference(pool.query.weight.view(1, 1, 16), states[:, [1, 2, 5]], states[:, [1, 2, 5]])[0][0]
    pooled = pool(states, torch.tensor([[0]]), torch.tensor([[1, 2, 5, 0]]), torch.tensor([[True, True, True, False]]))
    torch.testing.assert_close(pooled, expected)


def test_the_loss_is_the_sum_of_the_papers_four(encoder):
    model = tiny.iacos(encoder, pair_head="paper", rescale_label_losses=False).eval()
    batch = training_batch(model, encoder, tiny.RECORDS[:1])
    output = model(**batch, negative_source=lambda *_: torch.tensor([[0, 0, 1, 5, 6]]))

    states, _ = model.tag(batch["input_ids"], batch["attention_mask"], batch["slot_positions"])

    def cross_entropy(head, rows, label):
        probabilities = head(states, torch.tensor(rows)).sigmoid()
        targets = torch.zeros_like(probabilities)
        targets[0, label] = 1
        return torch.nn.functional.binary_cross_entropy(probabilities, targets)

    pair_label = model.config.labels.index(("PRODUCT#QUALITY", "positive"))
    expected = {
        "L1": -output.tag_logits[0].log_softmax(dim=1)[range(7), batch["tags"][0]].mean(),
        "L2": cross_entropy(model.pair_head, [[0, 3, 4, 5, 6], [0, 0, 1, 5, 6]], pair_label),
        "L3": cross_entropy(model.category_head, [[0, 3, 4], [0, 0, 1]], tiny.CATEGORIES.index("PRODUCT#QUALITY")),
        "L4": cross_entropy(model.sentiment_head, [[0, 5, 6]], 2),
    }
    torch.testing.assert_close(output.losses, expected)
    torch.testing.assert_close(output.loss, sum(expected.values()))


@pytest.mark.parametrize("pair_head", ["paper", "interaction"])
@pytest.mark.parametrize(
    "switch",
    [
        {},
        {"negatives": "random"},
        {"negatives": "none"},
        {"implicit_tokens": False},
        {"attention": False},
        {"multi_task": False},
    ],
    ids=str,
)
def test_every_variant_trains_all_its_weights_even_on_a_batch_without_tuples(encoder, pair_head, switch):
    model = tiny.iacos(encoder, pair_head=pair_head, **switch).train()
    for records in (tiny.RECORDS, tiny.RECORDS[-1:]):
        model.zero_grad()
        output = model(**training_batch(model, encoder, records), negative_source=partial(negative_pairs, model.config))
        output.loss.backward()
        assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    assert list(output.losses) == ["L1", "L2", "L3", "L4"][: 4 if model.config.multi_task else 2]


def test_pieces_are_dropped_in_training_only(encoder):
    model, blank = tiny.iacos(encoder, piece_dropout=0.5), []
    model.encoder.register_forward_pre_hook(
        lambda _, __, inputs: blank.append((inputs["inputs_embeds"] == 0).all(dim=2)[inputs["attention_mask"] == 1]),
        with_kwargs=True,
    )
    for training in (True, False):
        model.train(training)(**training_batch(model, encoder))
    assert 0.2 < blank[0].float().mean() < 0.6
    assert not blank[1].any()


def negatives_of(**settings):
    """The tagger finds the aspect (2, 3) and the opinion (4, 5). The gold pair is (3, 4) with (4, 5)."""
    logits = torch.eye(9)[torch.tensor([[4, 8, 4, 0, 8]])]
    pairs = negative_pairs(IacosConfig(**settings), logits, torch.tensor([3]), torch.tensor([[0, 3, 4, 4, 5]]))
    return {tuple(pair[1:]) for pair in pairs.tolist()}


def test_negatives_are_the_predicted_product_less_the_gold():
    predicted = {(0, 1, 1, 2), (0, 1, 4, 5), (2, 3, 1, 2), (2, 3, 4, 5)}
    assert negatives_of(gold_span_negatives=False) == predicted
    assert negatives_of(gold_span_negatives=True) == predicted | {(3, 4, 1, 2)}
    assert negatives_of(negatives="none") == set()
    assert len(negatives_of(max_negatives=2)) == 2


def test_random_negatives_vary_and_are_never_gold():
    torch.manual_seed(0)
    draws = {frozenset(negatives_of(negatives="random")) for _ in range(20)}
    assert len(draws) > 5
    assert all((3, 4, 4, 5) not in draw for draw in draws)


def test_an_unknown_switch_lists_the_choices():
    with pytest.raises(ValueError, match="adaptive, random, none"):
        IacosConfig(negatives="hard")
