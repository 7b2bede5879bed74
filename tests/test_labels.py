import io
import json
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
import tiny
from datasets import Dataset
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from absa_extract import load_labels
from absa_extract.core.records import Annotation, Record, Span
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import LABEL_FORMATS, describe_all, read_labels, read_records
from absa_extract.data.labels.writing import write_labels

LAMP = "The lamp is dim"
DIM_LAMP = Record(LAMP, (Annotation(Span("lamp", 4, 8), (Span("dim", 12, 15),), "LIGHT#QUALITY", "negative"),))
reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    def run(name, content, **options):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labels(tmp_path / name, LabelOptions(**options))

    return run


def region(key, start, end, *labels, text=LAMP, stated=None):
    value = {"start": start, "end": end, "text": stated or text[start:end], "labels": list(labels)}
    return {"id": key, "from_name": "label", "to_name": "text", "type": "labels", "value": value}


def task(*results, text=LAMP):
    return {"id": 1, "data": {"body": text}, "annotations": [{"result": list(results)}]}


def choices(*names):
    return {"from_name": "answer", "to_name": "text", "type": "choices", "value": {"choices": list(names)}}


def relation(one, other, *labels):
    return {"type": "relation", "from_id": one, "to_id": other, "labels": list(labels)}


def doccano(text, aspect, opinion):
    spans = {"aspect": aspect, "opinion": opinion}
    entities = [{"id": key, "label": key, "start_offset": at[0], "end_offset": at[1]} for key, at in spans.items()]
    return {"text": text, "entities": entities, "relations": [{"from_id": "aspect", "to_id": "opinion", "type": "pos"}]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"text,aspect,opinion,category,sentiment\n{LAMP},lamp,dim,LIGHT#QUALITY,negative\n"),
        ("a.csv", f"My labels\n\nPolarity;Aspect Term;CATEGORY;Opinion;Review\r\n NEG ;Lamp ;LIGHT#QUALITY;dim;{LAMP}"),
        (
            "a.tsv",
            f"sentence\taspect_start\taspect_end\topinion\tcategory\tlabel\n{LAMP}\t4.0\t8\t12:15\tLIGHT#QUALITY\t-",
        ),
        (
            "a.txt",
            f"text\taspect\topinion\tcategory\tsentiment\n{LAMP}\tlamp\tdim\tLIGHT#QUALITY\tneg".encode("utf-16"),
        ),
        ("a.jsonl", {"text": LAMP, "aspect": "lamp", "opinion": "dim", "category": "LIGHT#QUALITY", "polarity": "neg"}),
        ("a.tsv", f"{LAMP}\t1,2 LIGHT#QUALITY 0 3,4\n"),
        ("a.txt", f"{LAMP}####[['lamp', 'LIGHT#QUALITY', 'negative', 'dim']]\r\n"),
        (
            "a.json",
            [task(region("a", 4, 8, "LIGHT#QUALITY"), region("o", 11, 15, "Opinion"), relation("o", "a", "neg"))],
        ),
    ],
)
def test_every_format_gives_the_same_record(read, name, content):
    labels = read(name, content)
    assert (labels.faults, labels.records) == ([], [DIM_LAMP])


def test_tables_in_memory_and_workbooks(tmp_path):
    rows = [
        {
            "text": LAMP,
            "aspect": "lamp",
            "start": 4,
            "end": 8,
            "opinion": "dim",
            "category": "LIGHT#QUALITY",
            "label": "-",
        },
        {"text": "It is Monday."},
    ]
    frame = pd.DataFrame(rows)
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    for source in (frame, frame.convert_dtypes(), Dataset.from_pandas(frame), tmp_path / "a.xlsx"):
        assert read_records(source) == [DIM_LAMP, Record("It is Monday.")]
    nested = Dataset.from_list(load_labels(tiny.LABELS))
    assert read_records(nested) == read_records(nested.to_pandas()) == tiny.RECORDS


def test_rows_of_one_text_make_one_record_and_what_is_not_labelled_is_not_implicit(read):
    text = "The pump is quiet but the hose leaks."
    [record] = read("a.csv", f"text,aspect,polarity\n{text},pump,Positive\n{text},hose,NEG\n").records
    assert record.annotations == (
        Annotation(Span("pump", 4, 8), None, None, "positive"),
        Annotation(Span("hose", 26, 30), None, None, "negative"),
    )
    [record] = read("a.csv", f"text,aspect,opinion,sentiment\n{text},NULL,,pos\n{text},hose,?,neg\n").records
    assert [(quad.aspect, quad.opinions) for quad in record.annotations] == [(None, ()), (Span("hose", 26, 30), None)]


def test_a_repeated_string_takes_the_nearest_place_and_is_counted(read):
    labels = read("a.csv", "text,aspect,opinion,sentiment,opnion\nFine tea but later the tea was weak,tea,weak,neg,\n")
    assert labels.records[0].annotations[0].aspect.start == 23
    assert "1 strings that occur more than once" in describe_all([labels])
    assert "1 columns that are not used: opnion" in describe_all([labels])


def test_one_report_names_every_fault_with_its_line(read):
    rows = [
        {"text": "The mat is grippy.", "labels": [{"aspect": "rug", "opinion": "grippy", "polarity": "postive"}]},
        {"text": LAMP, "annotations": [{"aspect": {"text": "lamp", "start": 3, "end": 7}, "sentiment": "neg"}]},
    ]
    faults = read("a.jsonl", "".join(json.dumps(row) + "\n" for row in rows) + "\n{oops\n").faults
    expected = [
        "1: unknown sentiment 'postive'",
        '1: aspect "rug" is not',
        "2: the offsets 3:7 select ' lam'",
        "4: not valid",
    ]
    assert len(faults) == 4
    assert all(any(f"a.jsonl, line {part}" in fault for fault in faults) for part in expected)


def test_own_columns_are_not_taken_for_an_export(read):
    row = {"data": {"shop": 1}, "annotation_id": 1, "annotator": "a", "entities": [], "text": LAMP, "annotations": []}
    assert read("a.jsonl", row).records == [Record(LAMP)]


def test_numbers_are_not_guessed(read):
    content = "text,aspect,polarity\nFine tea.,tea,1\nBad cake.,cake,0\nOdd pie.,pie,9\n"
    [fault] = read("a.csv", content).faults
    assert "--sentiments=0=?,1=?,9=?" in fault
    labels = read("a.csv", content, sentiments={1: "positive", "0": "neg", "9": "skip"})
    assert [record.annotations[0].sentiment for record in labels.records] == ["positive", "negative"]
    assert "1 tuples left out" in describe_all([labels])


def test_label_studio_uses_the_latest_finished_annotation_and_counts_the_rest(read):
    done = task(
        relation("o", "a", "negative"), region("a", 4, 8, "aspect"), region("o", 12, 15, "opinion", "LIGHT#QUALITY")
    )
    done["annotations"] = [{"result": []}, *done["annotations"], {"was_cancelled": True, "result": []}]
    labels = read("a.json", [done, {"data": {"body": "Later."}, "annotations": []}])
    assert labels.records == [DIM_LAMP]
    assert sorted(labels.notes.values()) == [1, 1, 1]


def test_utf16_offsets_are_converted(read):
    text = "🎉🎉 The mug is sturdy"
    expected = (Annotation(Span("mug", 7, 10), (Span("sturdy", 14, 20),), None, "positive"),)
    old = task(
        region("a", 9, 12, "aspect", stated="mug"),
        region("o", 16, 22, "opinion", stated="sturdy"),
        relation("a", "o", "pos"),
        text=text,
    )
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("all.jsonl", json.dumps(doccano(text, (9, 12), (16, 22))))
    for name, content in (
        ("a.zip", archive.getvalue()),
        ("a.jsonl", doccano(text, (7, 10), (14, 20))),
        ("a.json", [old]),
    ):
        assert read(name, content).records[0].annotations == expected


BILL = "Lovely app, but they charged me twice."
FACT = Annotation(None, (), "billing", "negative", evidence=Span("charged me twice", 21, 37))


@pytest.mark.parametrize("name", ["jsonl", "json", "csv", "tsv", "excel", "parquet", "label-studio", "doccano"])
def test_a_stated_fact_survives_writing_and_reading(tmp_path, name):
    records = [Record(BILL, (FACT,))]
    write_labels(records, tmp_path / "labels", name)
    assert read_records(tmp_path / "labels", LabelOptions(format=name)) == records


@pytest.mark.parametrize(
    ("opinion", "evidence", "kept"),
    [
        (None, "charged me twice", FACT.evidence),
        (None, {"text": "charged me twice", "start": 0, "end": 6}, FACT.evidence),
        (None, "billed again", None),
        (None, 7, None),
        ("Lovely", "Lovely", None),
        ("Lovely", {"text": "twice", "start": 32, "end": 37}, None),
    ],
)
def test_stale_evidence_is_no_fault_and_no_fact(opinion, evidence, kept):
    value = {"aspect": None, "opinion": opinion, "sentiment": "negative", "evidence": evidence}
    [record] = read_records([{"text": BILL, "annotations": [value]}])
    assert record.annotations[0].evidence == kept


def test_evidence_of_a_replaced_aspect_or_a_cleared_opinion_is_dropped(read):
    text = "The fan broke. The lamp is dim."
    header = "text,aspect,opinion,sentiment,score,opinion_start,opinion_end,evidence,evidence_start,evidence_end"
    rows = ["lamp,,neg,0.9,,,broke,8,13", "fan,,neg,0.9,,,broke,8,13", ",,neg,0.9,27,30,dim,27,30"]
    [record] = read("a.csv", "\n".join([header, *(f"{text},{row}" for row in rows)])).records
    assert [(quad.opinions, quad.evidence) for quad in record.annotations] == [
        ((), None),
        ((), Span("broke", 8, 13)),
        ((), None),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"text,category,sentiment\n{LAMP},light,negative\n"),
        ("a.csv", f"text,aspect,opinion,category,sentiment\n{LAMP},?,?,light,negative\n"),
        ("a.jsonl", {"text": LAMP, "annotations": [{"category": "light", "sentiment": "negative"}]}),
        ("a.json", [task(choices("Negative"), choices("light")), task(text="Not looked at.")]),
        ("a.jsonl", {"text": LAMP, "label": ["light", "Negative"]}),
        ("a.xml", f'<sentence><text>{LAMP}</text><Opinion category="light" polarity="negative"/></sentence>'),
        ("a.xml", f'<sentence><text>{LAMP}</text><aspectCategory category="light" polarity="negative"/></sentence>'),
    ],
)
def test_an_aspect_that_is_not_labelled_is_not_implicit(read, name, content):
    labels = read(name, content)
    assert labels.records == [Record(LAMP, (Annotation(None, None, "light", "negative", aspect_labelled=False),))]
    assert "not scored: aspects 1, opinions 1" in describe_all([labels])


def test_a_project_that_marks_only_opinions_has_not_labelled_aspects(read):
    [record] = read("a.json", [task(region("o", 12, 15, "opinion", "neg"))]).records
    assert record.annotations == (Annotation(None, (Span("dim", 12, 15),), None, "negative", aspect_labelled=False),)


@pytest.mark.parametrize(("ordinal", "start"), [(0, 10), (1, 10), (2, 21), ("", 10)])
def test_setfit_ordinals_count_as_setfit_does_but_never_cut_a_word(read, ordinal, start):
    [record] = read("a.csv", f"text,span,label,ordinal\nSteak and tea; later tea,tea,neg,{ordinal}\n").records
    assert record.annotations[0].aspect == Span("tea", start, start + 3)


def test_pyabsa_examples_of_one_text_make_one_record(read):
    content = "Fine $T$, cold tea.\r\ntea\r\nPositive\r\n\r\nFine tea, cold $T$ .\r\ntea\r\nNegative\r\n"
    quads = (
        Annotation(Span("tea", 5, 8), None, None, "positive"),
        Annotation(Span("tea", 15, 18), None, None, "negative"),
    )
    assert read("train.dat.apc", content).records == [Record("Fine tea, cold tea.", quads)]


def test_three_strings_hold_a_category_unless_the_texts_hold_them(read):
    [quad] = DIM_LAMP.annotations
    [record] = read("a.txt", f"{LAMP}####[['lamp', 'LIGHT#QUALITY', 'negative']]").records
    assert record.annotations == (replace(quad, opinions=None),)
    [record] = read("a.txt", f"{LAMP}####[['lamp', 'dim', 'negative']]").records
    assert record.annotations == (replace(quad, category=None),)


def test_oats_has_opinions_and_its_sentences_win_over_its_reviews(read):
    labels = read(
        "a.xml",
        f"""<Reviews><Review><sentences><sentence><text>{LAMP}</text><Opinions>
        <Opinion category="LIGHT#QUALITY" polarity="Negative" target="lamp" target_from="4" target_to="8"
         opinion_phrase="dim" opinion_phrase_from="12" opinion_phrase_to="15"/>
        <Opinion category="LIGHT#LOOKS" polarity="Conflict" target="lamp"/></Opinions></sentence>
        <sentence><text>Sent back.</text><Opinions>
        <Opinion polarity="Negative" target="NULL" opinion_phrase="NULL"/></Opinions></sentence>
        </sentences><Opinions><Opinion category="LIGHT#QUALITY" polarity="Negative"/></Opinions></Review></Reviews>""",
    )
    assert labels.records == [DIM_LAMP, Record("Sent back.", (Annotation(None, (), None, "negative"),))]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"{LAMP}####[['lamp', 'x', 'neg', 'dim']]\nOdd fan####[['fan', 'x', 'neg', 'od']]\nBroken####[(\n"),
        ("a.csv", f"text,aspect,sentiment\nOdd fan,fan,neg\n{LAMP},lamp,neg\nOdd fan,fan,ngative\n"),
        ("a.json", [task(region("a", 4, 8, "neg")), task(region("a", 4, 7, "aspect"), text="Odd fan")]),
    ],
)
def test_skipping_faults_leaves_out_whole_texts(read, tmp_path, name, content):
    labels = read(name, content, skip_faulty=True)
    assert ([record.text for record in labels.records], labels.faults) == ([LAMP], [])
    assert "faults, whose texts are left out" in describe_all([labels])
    with pytest.raises(ValueError, match="--skip-faulty"):
        load_labels(tmp_path / name)


def test_a_fault_of_the_whole_file_cannot_be_skipped(read):
    assert "numbers" in read("a.csv", f"text,aspect,label\n{LAMP},lamp,1\n", skip_faulty=True).faults[0]
    assert "not in the text" in read("a.csv", f"text,aspect,label\n{LAMP},fan,neg\n", skip_faulty=True).faults[0]


def test_rows_that_differ_only_in_spacing_quotes_or_accents_are_one_text(read):
    first, second = "It's a fine café with weak tea", " It’s a fine cafe\u0301\xa0with  weak tea "
    content = f"text,aspect,start,end,sentiment\n{first},café,,,pos\n{second},tea,30,33,neg\n"
    [record] = read("a.csv", content).records
    assert [quad.aspect for quad in record.annotations] == [Span("café", 12, 16), Span("tea", 27, 30)]


def test_a_row_added_without_its_number_joins_its_text(read):
    content = f"row,text,aspect,sentiment\n1,{LAMP},lamp,neg\n,{LAMP},,neg\n1.0,{LAMP},,pos\n2,{LAMP},lamp,neg\n"
    assert [len(record.annotations) for record in read("a.csv", content).records] == [3, 1]


def test_offsets_may_be_floats_and_a_cut_word_is_noted(read):
    labels = read("a.jsonl", doccano(LAMP, (4.0, 7.0), ("12", "15")))
    assert labels.records[0].annotations[0].spans == (Span("lam", 4, 7), Span("dim", 12, 15))
    assert "1 spans that begin or end inside a word" in describe_all([labels])


def test_conflicting_labels_are_noted(read):
    table = read("a.csv", f"text,aspect,sentiment\nOk,,pos\n{LAMP},lamp,neg\n{LAMP},lamp,pos\n")
    assert (
        "1 conflicting tuples, which differ from another only in sentiment; all are kept (first at line 3)"
        in table.note_lines()
    )
    rows = [{"text": LAMP, "annotations": tuples} for tuples in ([], [], [{"aspect": "lamp", "sentiment": "neg"}])]
    assert "1 texts that are repeated with conflicting labels" in describe_all([read("a.json", rows)])


def test_a_word_by_itself_is_preferred_to_a_compound():
    [quad] = tiny.labelled("The touch-screen lags but the screen is bright", "screen", None, None)
    assert quad.aspect == Span("screen", 30, 36)


def test_sound_records_come_through_as_they_are():
    assert read_records(iter([{"text": "Monday.", "annotations": []}, DIM_LAMP]))[1] is DIM_LAMP
    with pytest.raises(ValueError, match="row 0: the offsets 4:8 do not select 'lamp'"):
        read_records([Record("A lamp is dim", DIM_LAMP.annotations)])


def test_semeval(read):
    labels = read(
        "a.xml",
        """<sentences><sentence><text>Salt &amp; oil were fine.</text><Opinions>
        <Opinion target="salt &amp; oil" category="FOOD#QUALITY" polarity="positive" from="0" to="10"/>
        <Opinion target="NULL" category="RESTAURANT#GENERAL" polarity="neutral" from="3" to="5"/></Opinions></sentence>
        <sentence OutOfScope="TRUE"><text>Bus.</text></sentence><sentence><text>Tram.</text></sentence>
        <sentence><text>Odd pie.</text><aspectTerms>
        <aspectTerm term="pie" polarity="conflict" from="4" to="7"/></aspectTerms></sentence>
        <sentence><text>Hot tea.</text><aspectTerms>
        <aspectTerm term="tea" polarity="positive" from="4" to="7"/></aspectTerms>
        <aspectCategories><aspectCategory category="food" polarity="positive"/></aspectCategories>
        </sentence></sentences>""",
    )
    assert [record.annotations for record in labels.records] == [
        (
            Annotation(Span("Salt & oil", 0, 10), None, "FOOD#QUALITY", "positive"),
            Annotation(None, None, "RESTAURANT#GENERAL", "neutral"),
        ),
        (),
        (Annotation(Span("tea", 4, 7), None, "food", "positive"),),
    ]
    assert list(labels.notes.values()) == [1, 1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", [{"id": 1, "text": LAMP, "label": [region("a", 4, 8, "aspect")["value"]]}], "JSON-MIN"),
        ("a.csv", f'annotation_id,annotator,label,text\n1,1,"[]",{LAMP}\n', "drops the relations"),
        ("a.json", [task(region("a", 4, 8, "aspect"), region("o", 12, 15, "opinion"))], "no relations at all"),
        ("a.jsonl", {"text": LAMP, "label": [[4, 8, "aspect"], [12, 15, "opinion"]]}, "no relations at all"),
        ("a.json", [task(region("a", 3, 7, "negative", stated="lamp"))], "item 1: the offsets 3:7 select ' lam'"),
        ("a.jsonl", doccano(LAMP, (4, 8), (12, 99)), "line 1: the offsets 12:99 do not fit"),
        ("a.json", [task(region("a", 4, 8, "aspect"), relation("a", "gone", "neg"))], "one is missing"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]>\n<sentences/>', "declares the entity 'b'"),
        ("a.csv", f"text,aspect,sentiment\n{LAMP},lamp,neg\n,dim,neg\n", "line 3: there is a tuple but no text"),
        ("a.csv", f"text,aspect,sentiment\n{LAMP},lamp,\n", "line 2: a tuple has no sentiment"),
        ("a.csv", f"text,aspect\n{LAMP},lamp\n", "neither a sentiment column"),
        ("a.txt", f"{LAMP}####[([1], [9], 'NEG')]", "line 1: not a line of the ASTE format (it names word 9"),
        ("a.txt", f"{LAMP}####[['lamp', 'negative']]", "['lamp', 'negative'] is not like ['soup',"),
        ("a.apc", "The $T$ is dim\nlamp\nThe $T$ is loud\nfan\nNegative\n", "line 1: expected three lines"),
        ("a.csv", f"text,span,label,ordinal\n{LAMP},lamp,neg,1\n", 'too high: "lamp" is in the text 1 times'),
        ("a.json", [task(choices("Lighting"))], "none of the labels ['Lighting'] is a sentiment"),
        ("a.json", [task(choices("pos", "neg"), choices("A", "B"))], "which sentiment goes with which category"),
        ("a.json", [task({"type": "rating", "value": {"rating": 4}})], "--sentiments=4=?"),
        ("a.xlsx", "PK", "not a workbook"),
        ("a.csv", "", "has no labelled rows"),
    ],
)
def test_refusals_name_the_cause(read, name, content, cause):
    assert cause in read(name, content).faults[0]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    path = tmp_path_factory.mktemp("samples") / "sample"
    return {name: write_labels(tiny.RECORDS[:3], path, name) or path.read_bytes() for name in LABEL_FORMATS}


def assert_records_or_faults(labels):
    assert labels.records or (all(labels.source in fault for fault in labels.faults) and labels.faults)
    for record in labels.records if not labels.faults else ():
        assert all(
            record.text[span.start : span.end] == span.text for quad in record.annotations for span in quad.spans
        )


@pytest.mark.parametrize("name", LABEL_FORMATS)
@reusing_tmp_path
@given(
    st.lists(
        st.tuples(
            st.floats(0, 1), st.integers(0, 12), st.binary(max_size=3) | st.text('",[]{}#\t\n-09 <').map(str.encode)
        )
    )
)
def test_any_damage_gives_records_or_faults(read, samples, name, edits):
    content = samples[name]
    for place, removed, inserted in edits:
        index = int(place * len(content))
        content = content[:index] + inserted + content[index + removed :]
    assert_records_or_faults(read("labels", content, format=name))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 20) | st.floats() | st.sampled_from(["", "lamp", "relation", "neg"]),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.sampled_from(["text", "start", "result"]), values),
    max_leaves=4,
)


@pytest.mark.parametrize("name", ["json", "label-studio", "doccano"])
@settings(reusing_tmp_path, max_examples=300)
@given(st.data())
def test_any_value_in_any_place_gives_records_or_faults(read, samples, name, data):
    rows = list(map(json.loads, samples[name].splitlines())) if name == "doccano" else json.loads(samples[name])

    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    holder, key = data.draw(st.sampled_from(list(places(rows))))
    holder[key] = data.draw(JSON)
    assert_records_or_faults(read("labels.json", rows))
