from dataclasses import replace

import pytest
import tiny
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, TrainerCallback, pipeline, set_seed

from absa_extract import AgfModel
from absa_extract.core.records import Annotation, Record, quad_to_json
from absa_extract.training import trainer as trainer_module
from absa_extract.training.batching import LengthBucketSampler
from absa_extract.training.thresholds import best_domain_thresholds


def same_weights(one, other):
    return all(torch.equal(value, other.state_dict()[name]) for name, value in one.state_dict().items())


@pytest.mark.parametrize("pair_head", ["paper", "interaction"])
def test_a_tiny_model_learns_every_tuple_and_extracts_straight_away(encoder, pair_head, tmp_path):
    rows = [
        {"text": record.text, "annotations": list(map(quad_to_json, record.annotations))} for record in tiny.RECORDS
    ]
    model = tiny.iacos(encoder, pair_head=pair_head)
    trainer = tiny.trainer_for(model, encoder, tmp_path, rows=Dataset.from_list(rows), num_train_epochs=200)
    trainer.train()
    extract = pipeline("acos-extraction", model=model.train(), tokenizer=trainer.processing_class)
    # Among the rows is a pair with two labels.
    for found, row in zip(extract(tiny.TEXTS), rows, strict=True):
        assert [{key: quad[key] for key in row["annotations"][0]} for quad in found] == row["annotations"]


def test_labels_without_categories_train_too(encoder, tmp_path):
    rows = [{**row, "annotations": [quad | {"category": None} for quad in row["annotations"]]} for row in tiny.ROWS]
    trainer = tiny.trainer_for(tiny.iacos(encoder, categories=[]), encoder, tmp_path, rows=rows)
    trainer.train()
    output = trainer.predict(rows)
    assert output.metrics["test_f1"] == 1
    assert {quad["category"] for found in output.predictions for quad in found} == {None}


def test_rows_without_labels_can_be_predicted(iacos_folder, quads, tmp_path):
    trainer = tiny.trainer_for(quads.model, iacos_folder, tmp_path, rows=None)
    rows = Dataset.from_dict({"text": tiny.TEXTS[:1] * 2, "label": [5, 4]})
    for source in (rows, rows.to_pandas(), iter(rows)):
        assert trainer.predict(source).predictions == quads(rows["text"])


def test_negatives_come_from_the_batchs_only_forward_pass(encoder, tmp_path, monkeypatch):
    model, tagged, mined = tiny.iacos(encoder), [], []
    model.tagger.register_forward_hook(lambda _, __, logits: tagged.append(logits))
    build = trainer_module.negative_pairs
    monkeypatch.setattr(trainer_module, "negative_pairs", lambda *args: mined.append(args[1]) or build(*args))
    tiny.trainer_for(model, encoder, tmp_path, num_train_epochs=3).train()
    assert len(tagged) == len(mined) == 3
    assert all(map(torch.equal, tagged, mined))


def test_encoder_and_heads_have_their_own_rates(encoder, tmp_path):
    model = tiny.iacos(encoder)
    optimizer = tiny.trainer_for(model, encoder, tmp_path, learning_rate=1e-5).create_optimizer()
    rates = {parameter: group["lr"] for group in optimizer.param_groups for parameter in group["params"]}
    assert {rates[parameter] for parameter in model.encoder.parameters()} == {1e-5}
    assert {rates[parameter] for parameter in model.pair_head.parameters()} == {1e-2}


def test_dev_selects_the_epoch_and_threshold_and_test_changes_nothing(encoder, tmp_path):
    model = tiny.iacos(encoder, threshold=0.99)
    trainer = tiny.trainer_for(model, encoder, tmp_path, dev=tiny.ROWS[:5], num_train_epochs=30)
    trainer.train()
    best = max(entry["eval_f1"] for entry in trainer.state.log_history if "eval_f1" in entry)
    assert model.config.threshold < 0.99
    assert trainer.evaluate()["eval_f1"] == trainer.dev_metrics["f1"] == best > 0

    model.config.threshold = 0.99
    trainer.evaluate(tiny.ROWS[5:])
    trainer.predict(tiny.ROWS[5:])
    assert model.config.threshold == 0.99


def test_a_domain_with_enough_dev_texts_gets_its_own_threshold():
    gold, wrong = (Annotation(None, (), name, "positive") for name in "AB")
    rows = {"timid": [replace(gold, score=0.33)], "bold": [replace(gold, score=0.9), replace(wrong, score=0.58)]}
    domains = ["timid"] * 100 + ["bold"] * 100 + ["rare"]
    records, predicted = (
        [Record("", (gold,), domain) for domain in domains],
        [rows.get(domain, []) for domain in domains],
    )
    assert best_domain_thresholds(records, predicted, "acos", set(domains)) == {"bold": 0.6}  # the shared one is 0.3


def test_gold_that_the_model_cannot_represent_counts_as_missed(iacos_folder, tmp_path):
    unknown = {"aspect": "mat", "opinion": "grippy", "category": "NEVER#SEEN", "sentiment": "positive"}
    row = {"text": tiny.TEXTS[0], "annotations": [*tiny.ROWS[0]["annotations"], unknown]}
    scores = tiny.trainer_for(AutoModel.from_pretrained(iacos_folder), iacos_folder, tmp_path).evaluate([row])
    assert (scores["eval_precision"], scores["eval_recall"]) == (1, 0.5)


def test_accumulation_does_not_multiply_the_loss(encoder, tmp_path):
    def loss(steps):
        settings = {"gradient_accumulation_steps": steps, "per_device_train_batch_size": 4 // steps, "max_steps": 1}
        model = tiny.iacos(encoder, negatives="none")
        return tiny.trainer_for(model, encoder, tmp_path, rows=tiny.ROWS[:1] * 4, **settings).train().training_loss

    assert loss(4) == pytest.approx(loss(1), rel=0.05)


def test_an_adversarial_step_trains_on_moved_embeddings_and_moves_them_back(encoder, tmp_path):
    model, seen = tiny.iacos(encoder), []
    embeddings = model.get_input_embeddings()
    embeddings.register_forward_hook(lambda *_: seen.append(embeddings.weight.detach().clone()))
    options = {"adversarial_distance": 0.5}
    tiny.trainer_for(model, encoder, tmp_path, options=options, learning_rate=0.0, max_steps=1).train()
    plain, moved = seen
    assert (moved - plain).norm().item() == pytest.approx(0.5, rel=1e-3)
    assert torch.equal(embeddings.weight, plain)


def test_bf16_trains_and_leaves_no_autocast_behind(encoder, tmp_path):
    for model in (
        tiny.iacos(encoder),
        tiny.iacos(encoder, pair_head="paper"),
        AgfModel.from_encoder(encoder, tagger_bilstm=False),
    ):
        trainer = tiny.trainer_for(model, encoder, tmp_path, bf16=True, num_train_epochs=2)
        assert 0 < trainer.train().training_loss < 100
        assert "_original_forward" not in vars(model)


class StopAfter(TrainerCallback):
    def __init__(self, steps):
        self.left = steps

    def on_step_begin(self, *args, **kwargs):
        self.left -= 1
        if self.left < 0:
            raise KeyboardInterrupt


@pytest.mark.parametrize(("kind", "stop"), [("iacos", 5), ("agf", 5), ("agf", 9), ("agf", 23)])
def test_an_interrupted_run_resumes_to_the_same_weights(encoder, tmp_path, kind, stop):
    """Each stage has nine steps, three per epoch: the stops are within an epoch and between stages."""

    def train(folder, steps, resume=None):
        set_seed(0)
        model = tiny.iacos(encoder, negatives="random") if kind == "iacos" else AgfModel.from_encoder(encoder)
        settings = {"num_train_epochs": 3, "per_device_train_batch_size": 4, "save_strategy": "steps", "save_steps": 2}
        counter = StopAfter(steps)
        tiny.trainer_for(model, encoder, folder, options={"callbacks": [counter]}, **settings).train(resume)
        return model, steps - counter.left

    unbroken, all_steps = train(tmp_path / "unbroken", 99)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", stop)
    (tmp_path / "broken" / "checkpoint-99").mkdir()  # as a kill while saving leaves it
    resumed, other_steps = train(tmp_path / "broken", 99, resume=True)
    assert same_weights(resumed, unbroken)
    assert stop + other_steps <= all_steps + 1


def test_agf_stages_run_in_order_and_stop_early(vectors, tmp_path):
    criteria = []

    class Watch(TrainerCallback):
        def on_evaluate(self, *args, metrics, **kwargs):
            criteria.extend(metrics)

    options = {"callbacks": [Watch()], "patience": 2, "head_learning_rate": 0.0}
    tiny.trainer_for(*AgfModel.from_vectors(vectors), tmp_path, dev=tiny.ROWS, options=options).train()
    assert criteria == ["eval_ate_f1"] * 3 + ["eval_towe_f1"] * 3 + ["eval_atsa_accuracy"] * 3


@given(st.lists(st.integers(1, 50), min_size=1, max_size=200), st.integers(1, 9))
def test_the_sampler_yields_each_example_once(lengths, batch_size):
    assert sorted(LengthBucketSampler(lengths, batch_size, 0, lambda: 0)) == list(range(len(lengths)))


def test_batches_hold_similar_lengths_and_change_each_epoch():
    lengths = torch.randint(1, 60, (800,), generator=torch.Generator().manual_seed(0))
    first, second = (list(LengthBucketSampler(lengths.tolist(), 16, 0, lambda e=epoch: e)) for epoch in (0, 1))
    assert first != second
    assert 16 * lengths[first].view(-1, 16).max(dim=1).values.sum() < 1.1 * lengths.sum()
