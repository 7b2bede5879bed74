from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from absa_extract.core.tagging import BIOES_TAGS, decode_bio, decode_bioes, encode_bio, encode_bioes
from absa_extract.models.iacos.pairs import pair_up


@st.composite
def sentences(draw):
    """A length, and spans of `(first, stop, kind)` that do not overlap."""
    cuts = sorted(draw(st.sets(st.integers(1, 12), min_size=1)))
    spans = [(*bounds, draw(st.sampled_from([0, 1, None]))) for bounds in pairwise([0, *cuts])]
    return cuts[-1], [span for span in spans if span[2] is not None]


def as_logits(rows, n_tags):
    logits = np.random.default_rng(0).normal(size=(len(rows), 12, n_tags))  # padding is noise
    for index, tags in enumerate(rows):
        logits[index, : len(tags)] = 9 * np.eye(n_tags)[tags]
    return logits, np.array([len(tags) for tags in rows])


def of_kind(spans, kind):
    return [span[:2] for span in spans if span[2] == kind]


@given(st.lists(sentences(), min_size=1, max_size=4))
def test_gold_bioes_tags_decode_to_their_spans(batch):
    rows = [encode_bioes(length, of_kind(spans, 0), of_kind(spans, 1)) for length, spans in batch]
    expected = [[row, *span] for row, (_, spans) in enumerate(batch) for span in spans]
    assert decode_bioes(*as_logits(rows, 9)).tolist() == expected


@given(st.lists(sentences(), min_size=1, max_size=4))
def test_gold_bio_tags_decode_to_their_spans(batch):
    rows = [encode_bio(length, [span[:2] for span in spans]) for length, spans in batch]
    expected = [[row, *span[:2]] for row, (_, spans) in enumerate(batch) for span in spans]
    assert decode_bio(*as_logits(rows, 3)).tolist() == expected


def test_viterbi_finds_the_best_well_formed_sequence():
    def well_formed(tags):
        names = ["O", *(BIOES_TAGS[tag] for tag in tags), "O"]
        return all((a[0] in "BI") == (b[0] in "IE") and (a[0] not in "BI" or a[2] == b[2]) for a, b in pairwise(names))

    sequences = list(filter(well_formed, product(range(9), repeat=4)))
    for logits in np.random.default_rng(0).normal(size=(30, 4, 9)):
        best = max(sequences, key=lambda tags, logits=logits: logits[range(4), tags].sum())
        spans = decode_bioes(logits[None], np.array([4]))[:, 1:].tolist()
        assert encode_bioes(4, map(tuple, of_kind(spans, 0)), map(tuple, of_kind(spans, 1))) == list(best)


def test_an_i_without_a_b_is_ignored():
    assert decode_bio(*as_logits([[1, 2, 1, 0, 1, 0]], 3)).tolist() == [[0, 3, 5], [0, 5, 6]]


def test_the_longest_of_overlapping_spans_is_tagged():
    assert [BIOES_TAGS[tag] for tag in encode_bioes(3, [(0, 1), (0, 2)], [(1, 2)])] == ["B-A", "E-A", "O"]


spans = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9), st.integers(0, 9)), min_size=1)


@given(spans, spans)
def test_pairs_are_the_product_within_each_window(aspects, opinions):
    expected = [[*aspect, *opinion[1:]] for aspect in aspects for opinion in opinions if aspect[0] == opinion[0]]
    assert pair_up(np.array(aspects), np.array(opinions)).tolist() == expected
