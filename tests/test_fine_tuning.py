import json
from dataclasses import replace

import pandas as pd
import pytest
import tiny
import torch
from transformers import AutoModel, AutoTokenizer, pipeline, set_seed

from absa_extract import AgfModel, fine_tune
from absa_extract.core.records import Record, record_to_json
from absa_extract.data.labels.writing import write_labels
from absa_extract.training.schedule import fitted_schedule
from absa_extract.training.starting import label_settings


def stripped(records, **blanks):
    return [
        replace(record, annotations=tuple(dict.fromkeys(replace(a, **blanks) for a in record.annotations)))
        for record in records
    ]


def trained(model, tokenizer, folder, records, **arguments):
    trainer = tiny.trainer_for(model, tokenizer, folder, rows=records, **arguments)
    trainer.train()
    return trainer


@pytest.mark.parametrize("pair_head", ["paper", "interaction"])
def test_other_categories_keep_every_weight_that_applies(encoder, pair_head):
    model = tiny.iacos(encoder, pair_head=pair_head).eval()
    other = model.with_labels(["NEW#THING", "shipping#speed"]).eval()
    resized = {name for name, value in other.state_dict().items() if not torch.equal(value, model.state_dict()[name])}
    assert {name.rpartition(".")[0] for name in resized} == {
        "category_head.output",
        "pair_head.output" if pair_head == "paper" else "pair_head.parts",
    }
    states, pairs = torch.randn(1, 5, 48), torch.tensor([[0, 2, 3, 3, 5]])
    before, after = (each.classify(states, pairs)["label_logits"] for each in (model, other))
    first = model.config.labels.index(("SHIPPING#SPEED", "negative"))
    torch.testing.assert_close(after[:, 3:], before[:, first : first + 3])


def test_labels_without_opinions_train_a_new_model_that_invents_none(encoder, tmp_path):
    records = stripped(tiny.RECORDS, opinions=None)
    set_seed(0)
    for model, epochs in ((tiny.iacos(encoder), 150), (AgfModel.from_encoder(encoder, dropout=0.1), 60)):
        output = trained(model, encoder, tmp_path, records, num_train_epochs=epochs).predict(records)
        assert output.metrics["test_f1"] > 0.9
        assert not any(quad.get("opinion") or quad.get("opinions") for found in output.predictions for quad in found)


@pytest.mark.parametrize("blank", ["opinions", "category"])
def test_what_the_labels_leave_out_is_not_unlearnt(iacos_folder, tmp_path, blank):
    records = stripped(tiny.RECORDS, **{blank: None})
    options = {"options": {"head_learning_rate": 2e-3}, "learning_rate": 1e-3, "num_train_epochs": 40}
    trainer = trained(AutoModel.from_pretrained(iacos_folder), iacos_folder, tmp_path, records, **options)
    assert trainer.evaluate(tiny.RECORDS)["eval_f1"] > 0.9


@pytest.mark.parametrize("pair_head", ["paper", "interaction"])
def test_full_and_partial_rows_train_together(encoder, tmp_path, pair_head):
    records = tiny.RECORDS[:5] + stripped(tiny.RECORDS[5:8], opinions=None) + stripped(tiny.RECORDS[8:], category=None)
    trainer = trained(tiny.iacos(encoder, pair_head=pair_head), encoder, tmp_path, records, num_train_epochs=200)
    assert trainer.evaluate(records)["eval_f1"] > 0.9


def test_a_model_picks_one_domain_for_a_whole_text(encoder, tmp_path):
    post = Record("Quick shipping!", tiny.labelled("Quick shipping!", "shipping", "Quick", "SHIPPING#SPEED"), "post")
    other = Record("Fine zebra.", tiny.labelled("Fine zebra.", "zebra", "Fine", None), "other")
    domains = {"goods": ["PRODUCT#QUALITY"], "post": ["SHIPPING#SPEED"], "other": []}
    model = tiny.iacos(encoder, domains=domains, detect_domain=True)
    trainer = trained(model, encoder, tmp_path, [replace(tiny.RECORDS[0], domain="goods"), post, other])
    trainer.save_model()
    extract = pipeline("acos-extraction", model=str(tmp_path))
    texts = [tiny.TEXTS[0], post.text, other.text, f"{post.text} {post.text} {post.text} {tiny.TEXTS[0]}"]
    expected = [["PRODUCT#QUALITY"], ["SHIPPING#SPEED"], [None], ["SHIPPING#SPEED"] * 4]
    assert [[quad["category"] for quad in found] for found in extract(texts)] == expected
    assert [quad["category"] for quad in extract(tiny.TEXTS[0], domain="other")] == [None]


def test_domains_that_share_their_categories_are_not_told_apart():
    def detects(domain_of):
        return label_settings([replace(record, domain=domain_of(record)) for record in tiny.RECORDS])["detect_domain"]

    assert not detects(lambda record: "ab"[len(record.text) % 2])
    assert detects(lambda record: "goods" if record.annotations else "other")


def test_the_default_starts_from_the_bundled_model_and_adopts_the_categories(command, tmp_path, caplog):
    write_labels(tiny.RECORDS, tmp_path / "labels.xlsx", "excel")
    write_labels(tiny.RECORDS[:1], tmp_path / "test.csv", "csv")
    command(
        "train",
        "--train",
        tmp_path / "labels.xlsx",
        "--test",
        tmp_path / "test.csv",
        "--epochs",
        8,
        "--output",
        tmp_path / "out",
    )
    assert all(words in caplog.text for words in ("Overlap: 1 texts", "Training on 9 texts", "are new", "Test F1"))
    extract = pipeline("acos-extraction", model=str(tmp_path / "out"))
    assert extract.model.config.categories == tiny.CATEGORIES
    [found] = extract("The kettle is excellent.")  # words that only the bundled model has seen
    assert (found["aspect"]["text"], found["opinion"]["text"], found["category"]) == (
        "kettle",
        "excellent",
        "PRODUCT#QUALITY",
    )


def test_faults_of_all_files_come_before_any_model_loads(command, tmp_path):
    for name in ("train", "dev"):
        (tmp_path / f"{name}.csv").write_text("text,aspect,sentiment\nFine tea.,cake,pos\n")
    files = ["--train", tmp_path / "train.csv", "--dev", tmp_path / "dev.csv"]
    error = command("train", *files, "--model", "./nowhere", "--output", tmp_path / "out", fails=True)
    assert all(words in error for words in ("2 faults", "train.csv, line 2", "dev.csv, line 2"))


def test_a_model_that_learnt_nothing_says_so(encoder, tmp_path, caplog):
    frame = pd.DataFrame(map(record_to_json, tiny.RECORDS))
    assert fine_tune(frame[3:], tmp_path, dev=frame[:3], model=encoder, epochs=1)["f1"] == 0
    assert "no dev tuple right" in caplog.text


def test_chinese_without_spaces(tmp_path):
    text = "屏幕很清晰，但是WiFi信号太差了。"
    rows = [
        {"text": text, "aspect": "屏幕", "opinion": "清晰", "sentiment": "pos"},
        {"text": text, "aspect": "WiFi信号", "opinion": "差", "sentiment": "neg"},
    ]
    tokenizer = tiny.wordpiece_tokenizer(extra=text)
    encoder = tiny.save_encoder(tmp_path / "encoder", tokenizer=tokenizer)
    model = tiny.iacos(encoder, categories=[])
    trained(model, encoder, tmp_path / "run", rows)
    found = pipeline("acos-extraction", model=model, tokenizer=AutoTokenizer.from_pretrained(encoder))(text)
    assert [(quad["aspect"]["start"], quad["aspect"]["end"], quad["sentiment"]) for quad in found] == [
        (0, 2, "positive"),
        (8, 14, "negative"),
    ]


def test_the_bundled_model_refuses_a_script_that_it_cannot_read(command, tmp_path):
    labels = tiny.ROOT / "examples" / "labels_zh.csv"
    assert "multilingual" in command("train", "--train", labels, "--output", tmp_path / "out", fails=True)


def test_the_schedule_follows_the_data_and_the_encoder():
    small, large = fitted_schedule(50, 5, 384), fitted_schedule(50_000, 5000, 768)
    assert small["num_train_epochs"] > 5 * large["num_train_epochs"]
    assert small["learning_rate"] > 3 * large["learning_rate"]
    assert (small["load_best_model_at_end"], large["load_best_model_at_end"]) == (False, True)


def test_distilling_gives_an_exported_student_that_never_saw_dev(command, iacos_folder, tmp_path, caplog):
    (tmp_path / "reviews.txt").write_text(
        "\n".join(f"{one} {other}" for one, other in zip(tiny.TEXTS, tiny.TEXTS[::-1], strict=True))
    )
    write_labels(tiny.RECORDS[:2], tmp_path / "dev.csv", "csv")
    files = ["--reviews", tmp_path / "reviews.txt", "--dev", tmp_path / "dev.csv", "--output", tmp_path / "out"]
    assert "now runs in" in command(
        "distill", "--teacher", iacos_folder, "--model", iacos_folder, "--epochs", 2, *files
    )
    data = json.loads((tmp_path / "out" / "config.json").read_text())["provenance"]["data"]
    assert (data["texts"], data["tuples"]) == (9, 0)
    assert data["model_labelled"] >= 10
    assert pipeline("acos-extraction", model=str(tmp_path / "out"), backend="onnx")(tiny.TEXTS[3])


def test_a_few_complaints_do_not_undo_praise_and_claim_no_dev_score(tmp_path):
    things = ["login", "checkout", "search", "menu", "update", "chat", "map", "support"]
    rows = [
        {"text": f"The {thing} {verb} {opinion}.", "aspect": thing, "opinion": opinion}
        | {"category": "speed" if opinion == "slow" else "reliability", "sentiment": "negative"}
        for thing in things
        for verb, opinion in (("is", "slow"), ("was", "buggy"))
    ]
    fine_tune(pd.DataFrame(rows), tmp_path, epochs=25)
    extract = pipeline("acos-extraction", model=str(tmp_path))
    praise = ["The support was excellent.", "The menu is lovely.", "Delivery was quick.", "I love the colours."]
    assert [[quad["sentiment"] for quad in found] for found in extract(praise)] == [["positive"]] * len(praise)
    assert "## Scores" not in (tmp_path / "README.md").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="bundled model"):
        extract(praise, categories=["speed"])


def test_new_categories_start_from_their_names(bundled):
    model = bundled.model.with_labels(["delivery", "price", "staff"])
    extract = pipeline("acos-extraction", model=model, tokenizer=bundled.tokenizer)
    found = extract(["The courier was late.", "Far too expensive.", "The receptionist was rude."])
    assert [quad["category"] for [quad] in found] == ["delivery", "price", "staff"]
