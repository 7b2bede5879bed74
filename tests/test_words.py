import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_extract.core.mentions import find_mentions
from absa_extract.core.records import Annotation, Record, Span
from absa_extract.core.sentences import sentence_starts
from absa_extract.core.windows import WindowCutter, locate
from absa_extract.core.words import comparable, split_words

any_text = st.text(st.characters() | st.sampled_from(list(" .!?'’\n-nt\ud800")), max_size=80)


def cutter(max_pieces):
    return WindowCutter(
        lambda forms: [list(map(ord, form)) or [0] for form in forms], max_pieces=max_pieces, lowercase=True
    )


def texts_of(windows):
    return [window.text[window.words[0].start : window.words[-1].end] for window in windows]


@pytest.mark.parametrize(
    ("spellings", "form"),
    [
        (["Doesn’t", "doesn't", "does n ' t", "doesn ' t", "does n't", "doesn ’ t", "DOESN'T", "doesn´t"], "doesn't"),
        (["can't", "ca n ' t", "can ' t", "ca n't"], "can't"),
        (["it's", "it ' s", "it 's", "It’s"], "it 's"),
        (['"good"', "“good”", "`` good ''", "` ` good ' '"], '" good "'),
        (["ﬁsh", "ＦＩＳＨ", "fi\xadsh"], "fish"),
        (["Wi-Fi", "wi - fi"], "wi - fi"),
    ],
)
def test_spellings_share_one_form(spellings, form):
    assert {comparable(spelling) for spelling in spellings} == {form}


def test_marks_stay_with_their_letter_and_emoji_stay_whole():
    text = "cafe\u0301 👨\u200d👩\u200d👧 屏幕WiFi"
    assert [text[word.start : word.end] for word in split_words(text)] == [
        "cafe\u0301",
        "👨\u200d👩\u200d👧",
        "屏",
        "幕",
        "WiFi",
    ]


@given(any_text)
def test_words_are_in_order_and_miss_no_letter(text):
    words = split_words(text)
    bounds = [bound for word in words for bound in (word.start, word.end)]
    assert bounds == sorted(bounds)
    covered = {index for word in words for index in range(word.start, word.end)}
    assert all(index in covered for index, character in enumerate(text) if character.isalnum())


@pytest.mark.parametrize(
    "marked",
    [
        "Great food. |Bad service! |Why? |no idea",
        "great food. |bad service",
        "Great food.|The staff left.",
        'He said "never." |We left.',
        "Pros\n|- light\n\n|cons",
        "a line that was\nwrapped",
        "Dr. Lee at St. Mark's paid $8.50 on shop.com for approx. two, e.g. soup.",
        "it cost $ 8 . 00 . . . too much ! really",
        "It was fine... but cold... |Never again.",
        "屏幕很好。|电池太差！",
    ],
)
def test_sentence_starts(marked):
    text = marked.replace("|", "")
    words = split_words(text)
    for start in reversed(sentence_starts(text, words)):
        text = f"{text[: words[start].start]}|{text[words[start].start :]}"
    assert text == marked


@given(any_text, st.integers(1, 30))
def test_every_word_is_in_one_window_that_fits(text, max_pieces):
    [windows] = cutter(max_pieces).cut([text])
    assert [word for window in windows for word in window.words] == split_words(text)
    assert all(0 < window.piece_count <= max_pieces for window in windows)


def test_line_break_tags_end_a_sentence_and_are_no_words():
    assert texts_of(cutter(50).cut(["<p>good fan<br /><BR>bad <b> lid</p>"])[0]) == ["good fan", "bad <b> lid"]


def test_a_long_sentence_is_cut_at_a_pause():
    assert texts_of(cutter(12).cut(["aa bb cc dd, ee ff gg"])[0]) == ["aa bb cc dd,", "ee ff gg"]


def test_a_gold_tuple_keeps_its_sentences_together():
    text = "Hello. The soup? Cold. Bye."
    record = Record(text, (Annotation(Span.cut(text, 11, 15), (Span.cut(text, 17, 21),), None, "negative"),))
    assert texts_of(cutter(50).cut_records([record])[0]) == ["Hello.", "The soup? Cold.", "Bye."]


def test_a_span_across_windows_has_no_place():
    text = "Good soup. Bad tea."
    [windows] = cutter(50).cut([text])
    assert locate(windows, Span.cut(text, 15, 18)) == (1, (1, 2))
    assert locate(windows, Span.cut(text, 5, 14)) is None
    assert locate(windows, Span("coffee")) is None


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("the Wi-Fi port", 3, "Wi-Fi"),
        ("a 2.5 kg", 1, "2.5"),
        ("the chef's", 2, "chef's"),
        ("the chef's", 1, "chef"),
        ("good - bad", 0, "good"),
    ],
)
def test_spans_cover_whole_words(text, word, expected):
    [[window]] = cutter(50).cut([text])
    assert window.to_span((word, word + 1)).text == expected


def test_mentions_match_whole_words_in_any_case():
    found = find_mentions("The lid slid. LID, touch-screen, battery  life", ["lid", "screen", "Battery life", "li"])
    assert [[span.text for span in spans] for spans in found] == [
        ["lid", "LID"],
        ["touch-screen"],
        ["battery  life"],
        [],
    ]
