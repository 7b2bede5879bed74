import hashlib
import runpy
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import datasets
import pytest
import tiny

import absa_extract
from absa_extract.core.records import Annotation, Record, Span, annotation_from_json
from absa_extract.data.corpora import catalogue, readers
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import read_records
from absa_extract.data.spans import place_counting
from absa_extract.data.splits import balance_domains, fingerprint, split_off_dev, without
from absa_extract.scoring.scorer import score
from absa_extract.training.run import TrainingData

LINE = "the soup was n ' t hot\t1,2 FOOD#QUALITY 0 2,7\t-1,-1 RESTAURANT#GENERAL 1 -1,-1\n"
SOUP, COLD = Span("soup", 4, 8), Span("ice cold", 13, 21)


class Mirror:
    """Serves made-up files on loopback in place of the pinned ones."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch

    def publish(self, content, served=None):
        sha256 = hashlib.sha256(content.encode()).hexdigest()
        pinned = {key: source._replace(sha256=sha256) for key, source in catalogue.pinned_sources().items()}
        self.monkeypatch.setattr(catalogue, "pinned_sources", lambda: pinned)
        for source in pinned.values():
            path = self.folder / source.repository / source.commit / source.path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes((served or content).encode())


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served"))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.delenv("ABSA_DATA_DIR", raising=False)
    monkeypatch.setenv("ABSA_DATA_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    yield Mirror(tmp_path / "served", monkeypatch)
    server.shutdown()
    server.server_close()


def test_a_download_becomes_a_dataset_and_is_cached(mirror):
    mirror.publish(LINE)
    splits = absa_extract.load_dataset("acos-restaurant")
    assert list(splits) == ["train", "validation", "test"]
    assert splits["test"][0] == {
        "text": "the soup was n ' t hot",
        "annotations": [
            {
                "aspect": {"text": "soup", "start": 4, "end": 8},
                "category": "FOOD#QUALITY",
                "opinion": {"text": "was n ' t hot", "start": 9, "end": 22},
                "sentiment": "negative",
            },
            {"aspect": None, "category": "RESTAURANT#GENERAL", "opinion": None, "sentiment": "neutral"},
        ],
    }
    mirror.folder.rename(mirror.folder.with_name("gone"))
    assert len(catalogue.find_corpus("acos-restaurant").records("test")) == 1


@pytest.mark.parametrize("served", [LINE[:-9], LINE.replace("soup", "stew")])
def test_a_changed_or_short_download_is_refused_and_not_cached(mirror, served, tmp_path):
    mirror.publish(LINE, served)
    with pytest.raises(ValueError, match="SHA-256"):
        absa_extract.load_dataset("acos-laptop")
    assert not [path for path in (tmp_path / "downloads").rglob("*") if path.is_file()]
    mirror.publish(LINE)
    assert len(absa_extract.load_dataset("acos-laptop")["train"]) == 1


def test_a_rate_limit_is_waited_out(mirror, monkeypatch):
    mirror.publish(LINE)
    refusals, waits, serve = [429, 503], [], SimpleHTTPRequestHandler.do_GET
    monkeypatch.setattr(
        SimpleHTTPRequestHandler, "do_GET", lambda self: self.send_error(refusals.pop(0)) if refusals else serve(self)
    )
    monkeypatch.setattr("time.sleep", waits.append)
    assert len(catalogue.find_corpus("acos-laptop").records("test")) == 1
    assert len(waits) == 2


def test_offline_only_the_cache_is_read(mirror, monkeypatch):
    mirror.publish(LINE)
    catalogue.find_corpus("acos-laptop").records("test")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    assert len(catalogue.find_corpus("acos-laptop").records("test")) == 1
    mirror.publish(LINE * 2)
    with pytest.raises(OSError, match=r"HF_HUB_OFFLINE.*ABSA_DATA_DIR"):
        catalogue.find_corpus("acos-laptop").records("test")


def test_a_failed_download_points_to_the_offline_way(mirror):
    with pytest.raises(OSError, match="ABSA_DATA_DIR"):
        absa_extract.load_dataset("acos-laptop")


def test_a_local_copy_is_checked_too(tmp_path, monkeypatch):
    monkeypatch.setenv("ABSA_DATA_DIR", str(tmp_path))
    with pytest.raises(OSError, match=r"laptop_quad_train\.tsv does not exist"):
        absa_extract.load_dataset("acos-laptop")
    path = tmp_path / "NUSTM/ACOS/data/Laptop-ACOS/laptop_quad_train.tsv"
    path.parent.mkdir(parents=True)
    path.write_text(LINE)
    with pytest.raises(ValueError, match="SHA-256"):
        absa_extract.load_dataset("acos-laptop")


def run_script(family, folder, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script", str(folder)])
    runpy.run_path(str(tiny.ROOT / "dataset_scripts" / f"{family}.py"), run_name="__main__")


def test_the_script_exports_for_stock_datasets_and_no_cache_goes_stale(mirror, tmp_path, monkeypatch):
    for copies in (1, 2):
        mirror.publish(LINE * copies)
        run_script("acos", tmp_path / "acos", monkeypatch)
        rows = datasets.load_dataset(str(tmp_path / "acos"), "laptop")["validation"].to_list()
        assert rows == absa_extract.load_dataset("acos-laptop")["validation"].to_list()
        assert len(rows) == copies


def test_the_script_leaves_someone_elses_readme_alone(tmp_path, monkeypatch):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(SystemExit):
        run_script("acos", tmp_path, monkeypatch)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="acos-restaurant, acos-laptop, asmote-14res"):
        absa_extract.load_dataset("restaurant")


ASMOTE_LINE = '{"sentence": "%s", "polarity": "%s", "aspect_term": {"start": 1, "end": 2}, "opinions": %s}\n'


@pytest.mark.parametrize(
    ("read", "content", "category"),
    [
        (readers.read_aste, "The soup was ice cold####[([1], [3, 4], 'NEG')]####Shop\n", None),
        (
            readers.read_asqp,
            "The soup was ice cold####[['soup', 'food quality', 'negative', 'ice cold ']]",
            "FOOD#QUALITY",
        ),
        (
            readers.read_memd,
            '[{"raw_words": "The soup was ice cold", "quadruples": [{"aspect": {"from": 1, "to": 2}, '
            '"opinion": {"from": 3, "to": 5}, "category": "Food#Quality", "sentiment": "NEG"}]}]',
            "Food#Quality",
        ),
        (
            readers.read_asmote,
            ASMOTE_LINE % ("The soup was ice cold", "negative", '[{"start": 3, "end": 5}]')
            + ASMOTE_LINE % ("The tea divides us", "conflict", "[]")
            + ASMOTE_LINE % ("The soup was ice cold", "negative", "[]"),
            None,
        ),
    ],
)
def test_corpus_formats(read, content, category):
    assert list(read(content)) == [Record("The soup was ice cold", (Annotation(SOUP, (COLD,), category, "negative"),))]


def test_labels_as_people_type_them():
    typed = {"aspect": "soup", "opinion": None, "category": " FOOD#QUALITY", "sentiment": "Negative "}
    [record] = read_records([{"text": "The SOUP", "annotations": [typed]}], LabelOptions(allow_absent=True))
    assert record.annotations == (Annotation(Span("SOUP", 4, 8), (), "FOOD#QUALITY", "negative"),)


def test_a_repeated_string_goes_to_the_mention_nearest_its_partner():
    record = Record(
        "Tea first, and then more tea, cold.", (Annotation(Span("tea"), (Span("cold"),), None, "negative"),)
    )
    assert place_counting(record.text, record.annotations)[0][0].aspect == Span("tea", 25, 28)


def test_copies_of_a_held_out_sentence_leave_the_training_data():
    kept = without(
        [Record("The café was n't  good ."), Record("Other."), Record("👍")],
        [Record("the cafe wasn’t good"), Record("👎")],
    )
    assert kept == [Record("Other."), Record("👍")]


def test_smaller_domains_are_repeated():
    soup, fans = Record("soup", domain="restaurant"), [Record(f"fan {number}", domain="laptop") for number in range(3)]
    assert balance_domains([soup, *fans]) == [soup, soup, soup, *fans]


def test_dev_is_split_off_by_text():
    records = [Record(f"Text {number % 30}") for number in range(60)]
    dev = split_off_dev(records)
    assert (len(dev), len(without(records, dev))) == (6, 54)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        *[("acos-restaurant", 916), ("acos-laptop", 1156)],
        *[("asmote-14res", 851), ("asmote-14lap", 465), ("asmote-15res", 430), ("asmote-16res", 448)],
        ("aste-14res", 994),
    ],
)
def test_test_denominators(corpora, name, count):
    gold = [tuple(map(annotation_from_json, row["annotations"])) for row in absa_extract.load_dataset(name)["test"]]
    scores = score(gold, gold, catalogue.CORPORA[name].family.task)
    assert (scores["gold"], scores["f1"]) == (count, 1)


@pytest.mark.parametrize("family", ["acos", "asmote", "aste", "asqp", "memd", "dmaste"])
def test_every_corpus_exports_with_spans_that_slice_back(corpora, family, tmp_path, monkeypatch):
    run_script(family, tmp_path / family, monkeypatch)
    for name in datasets.get_dataset_config_names(str(tmp_path / family)):
        for split, rows in datasets.load_dataset(str(tmp_path / family), name).items():
            expected = catalogue.CORPORA[f"{family}-{name}"].records(split)
            assert [tuple(map(annotation_from_json, row["annotations"])) for row in rows] == [
                record.annotations for record in expected
            ]


def test_no_test_sentence_is_trained_or_selected_on(corpora):
    names = ["acos-restaurant", "acos-laptop", "asmote-15res"]
    data = TrainingData.from_corpora(names)
    test = {fingerprint(record.text) for name in names for record in catalogue.CORPORA[name].records("test")}
    assert len(data.train) > 4000
    assert not test & {fingerprint(record.text) for record in data.train + data.dev}


def test_the_feedback_corpus_joins_its_labels_with_the_upstream_text(corpora):
    data = absa_extract.load_dataset("feedback")
    assert {split: len(rows) for split, rows in data.items()} == {"train": 38_238, "validation": 754}
    tuples = [(row["text"], quad) for row in data["validation"] for quad in row["annotations"]]
    assert len(tuples) == 948
    for text, quad in tuples:
        [span] = filter(None, (quad["opinion"], quad["evidence"]))
        assert text[span["start"] : span["end"]] == span["text"] == span["text"].strip()
