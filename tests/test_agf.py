import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
from transformers import AutoTokenizer, pipeline, set_seed

from absa_extract import AgfModel
from absa_extract.core.inference import Extractor, Options
from absa_extract.core.records import Annotation, Record, Span
from absa_extract.models.agf import vectors as vector_files
from absa_extract.models.agf.layers import BiLSTM, sequence_labeling_attention
from absa_extract.models.agf.stages import AgfStage


def test_the_aspect_is_marked_in_its_sentence(encoder):
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    processor = AgfModel.from_encoder(encoder).make_processor(tokenizer)
    batch = processor.collate_marked(processor.examples(tiny.RECORDS[:1]))
    assert " ".join(tokenizer.convert_ids_to_tokens(batch["input_ids"][0])) == "[CLS] the # mat $ is grippy . [SEP]"
    assert batch["aspects"].tolist() == [[0, 2, 3]]
    assert batch["tags"].tolist() == [[2, 2, 2, 2, 2, 0, 2]]


@pytest.mark.parametrize("opinions", [[(0, 4)], [(5, 10)], [(11, 16), (17, 21)], [(0, 10)], [(11, 21)], []])
def test_gold_labels_as_logits_decode_to_the_gold_even_inside_the_aspect(encoder, opinions):
    text = "nice fresh salad here"
    gold = Annotation(Span.cut(text, 5, 16), tuple(Span.cut(text, *bounds) for bounds in opinions), None, "positive")
    processor = AgfModel.from_encoder(encoder).make_processor(AutoTokenizer.from_pretrained(encoder))
    examples = processor.examples([Record(text, (gold,))])

    class Oracle:
        workers, batch_pieces = 0, 1000

        def tag(self, inputs):
            return None, np.eye(3)[processor.collate(examples)["tags"]]

        def classify(self, state, candidates):
            marked = processor.collate_marked(examples)
            return {"tag_logits": np.eye(3)[marked["tags"]], "sentiment_logits": np.eye(3)[marked["sentiments"]]}

    [[found]] = Extractor(processor, Oracle())([text], Options())
    assert replace(found, score=None, evidence=None) == gold


def test_attention_is_a_softmax_over_b_plus_i():
    logits, mask = torch.tensor([[[1.0, 2, 9], [0, -1, 0], [5, 5, 5]]]), torch.tensor([[True, True, False]])
    from_logits = sequence_labeling_attention(logits, mask, from_probabilities=False)
    torch.testing.assert_close(from_logits[0], torch.tensor([3.0, -1, -torch.inf]).softmax(0))
    from_probabilities = sequence_labeling_attention(logits, mask, from_probabilities=True)
    torch.testing.assert_close(from_probabilities[0, :2], (1 - logits[0, :2].softmax(1)[:, 2]).softmax(0))


def test_bilstm_equals_torchs_on_each_unpadded_sentence():
    ours, reference = BiLSTM(8), torch.nn.LSTM(8, 4, batch_first=True, bidirectional=True)
    reverse = {f"{name}_reverse": value for name, value in ours.leftward.state_dict().items()}
    reference.load_state_dict(ours.rightward.state_dict() | reverse)
    words = torch.randn(2, 5, 8)
    states = ours(words, torch.arange(5) < torch.tensor([[5], [3]]))
    torch.testing.assert_close(states[1:, :3], reference(words[1:, :3])[0])


@pytest.mark.parametrize(
    ("start", "settings"),
    [
        ("vectors", {"variant": "agf"}),
        ("vectors", {"variant": "agf-p"}),
        ("vectors", {"variant": "agf-t", "attention_input": "probabilities"}),
        ("encoder", {"variant": "agf", "freeze_encoder": True, "sentiment_bilstm": True}),
        ("encoder", {"variant": "agf-p", "tagger_bilstm": False}),
    ],
    ids=str,
)
def test_each_variant_learns_and_reloads_from_one_folder(start, settings, encoder, vectors, tmp_path):
    set_seed(0)
    if start == "vectors":
        model, tokenizer = AgfModel.from_vectors(vectors, dropout=0, **settings)
    else:
        model, tokenizer = AgfModel.from_encoder(encoder, dropout=0, **settings), AutoTokenizer.from_pretrained(encoder)
    fixed = {name: value.clone() for name, value in model.state_dict().items() if name.startswith("fixed_embedder")}
    assert bool(fixed) == (start == "vectors" or "freeze_encoder" in settings)

    trainer = tiny.trainer_for(
        model, tokenizer, tmp_path / "run", num_train_epochs=100, options={"head_learning_rate": 2e-2}
    )
    trainer.train()
    scores = trainer.evaluate(tiny.ROWS[:9])  # the next row gives one aspect two sentiments
    assert [scores[f"eval_{name}"] for name in ("f1", "ate_f1", "towe_f1", "atsa_accuracy")] == [1, 1, 1, 1]
    assert all(torch.equal(model.state_dict()[name], value) for name, value in fixed.items())

    trainer.save_model(str(tmp_path / "model"))
    reloaded = pipeline("asmote-extraction", model=str(tmp_path / "model"))
    assert reloaded(tiny.TEXTS) == trainer.predict(tiny.ROWS).predictions


@pytest.mark.parametrize(("variant", "trained"), [("agf", {"opinions"}), ("agf-t", {"guide"}), ("agf-p", set())])
def test_the_sentiment_loss_reaches_the_tagger_through_the_attention(vectors, variant, trained):
    model, tokenizer = AgfModel.from_vectors(vectors, variant=variant)
    stage, processor = AgfStage(model, "sentiment"), model.make_processor(tokenizer)
    batch = processor.collate_marked(stage.examples(processor.examples(tiny.RECORDS)))
    inputs = {name: torch.from_numpy(batch[name]) for name in batch.keys() - {"tags", "sentiments"}}
    stage.classify(None, **inputs)["sentiment_logits"].sum().backward()
    reached = {name.split(".")[1] for name, parameter in model.named_parameters() if parameter.grad is not None}
    assert reached == {"sentiment", *trained}


def test_all_aspects_of_a_batch_share_one_second_pass(triplets):
    rows = []
    hook = triplets.model.networks["sentiment"].register_forward_hook(lambda _, __, output: rows.append(len(output)))
    found = triplets(tiny.TEXTS)
    hook.remove()
    assert rows == [sum(map(len, found))] == [9]


def test_triplets_hold_all_opinions(triplets):
    assert tiny.without_scores(triplets("The foam blocks are light and firm.")) == [
        {
            "aspect": {"text": "foam blocks", "start": 4, "end": 15},
            "sentiment": "positive",
            "opinions": [{"text": "light", "start": 20, "end": 25}, {"text": "firm", "start": 30, "end": 34}],
            "evidence": {"text": "light", "start": 20, "end": 25},
        }
    ]


def test_the_quad_pipeline_names_the_right_task(agf_folder):
    with pytest.raises(ValueError, match="asmote-extraction"):
        pipeline("acos-extraction", model=agf_folder)


def test_the_attention_example_draws_a_picture(agf_folder, triplets, tmp_path):
    words, weights = zip(*triplets.model.attention(triplets.tokenizer, "Hi. The mat is grippy.", "mat"), strict=True)
    assert words == ("The", "#", "mat", "$", "is", "grippy", ".")
    assert sum(weights) == pytest.approx(1)
    assert words[np.argmax(weights)] == "grippy"

    script = tiny.ROOT / "examples" / "plot_attention.py"
    subprocess.run([sys.executable, script, agf_folder, "--output", tmp_path / "a.png"], check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def read(tmp_path, content, texts=()):
    (tmp_path / "v.txt").write_bytes(content.encode())
    words, table = vector_files.read_vectors(tmp_path / "v.txt", texts, lowercase=True)
    return dict(zip(words[2:], table[2:].tolist(), strict=True))


@pytest.mark.parametrize(
    "content", ["Tea 9 9\ntea 1 2\n. . . 3 4\nNYC 5 6\n", "\ufeff3 2\r\ntea 1 2 \r\n\r\n. . . 3 4\r\nNYC 5 6"]
)
def test_vector_files_as_they_are_published(tmp_path, content):
    assert read(tmp_path, content) == {"tea": [1, 2], ". . .": [3, 4], "nyc": [5, 6]}


def test_rare_words_are_kept_only_if_the_texts_use_them(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_files, "FREQUENT_WORDS", 1)
    assert list(read(tmp_path, "the 1\nyak 2\nemu 3\n", ["An Emu!"])) == ["the", "emu"]


@pytest.mark.parametrize("line", ["b 1", "b 1 2 3", "b", "b 1 x", "b 1 nan"])
def test_a_bad_vector_line_is_named(tmp_path, line):
    with pytest.raises(ValueError, match=r"v\.txt, line 2: "):
        read(tmp_path, f"a 1 2\n{line}\nc 1 2\n")
