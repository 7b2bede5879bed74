"""From windows to the input of AGF's two stages, and from their output to triplets."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from transformers import PreTrainedTokenizerBase

from absa_extract.core.inference import SCORE_DIGITS, Arrays, Options
from absa_extract.core.readings import Finding
from absa_extract.core.records import SENTIMENTS, Record
from absa_extract.core.tagging import IGNORED_TAG, decode_bio, encode_bio
from absa_extract.core.triplets import group_by_aspect
from absa_extract.core.windows import Pieces, Window, WordRange, locate
from absa_extract.models.agf.configuration import AgfConfig
from absa_extract.models.base import pad, report_left_out
from absa_extract.models.encoder import WordTokenizer

MARKERS = ("#", "$")
_PIECES_PER_PASS = 32_768  # This bounds memory when a batch has hundreds of aspects.


class Triplet(NamedTuple):
    aspect: WordRange
    opinions: list[WordRange] | None  # `None` means that the labels do not give them.
    sentiment: int


class AgfExample(NamedTuple):
    """A sentence with all its triplets in stage one, or with a single one in stage two."""

    window: Window
    triplets: list[Triplet]

    @property
    def piece_count(self) -> int:
        return self.window.piece_count


class AgfProcessor:
    reads_names = False

    def __init__(self, config: AgfConfig, tokenizer: PreTrainedTokenizerBase) -> None:
        self.config = config
        self.tokenizer = WordTokenizer(tokenizer)
        self.cutter = self.tokenizer.cutter(
            config.text_config, max_pieces=config.max_pieces, lowercase=config.lowercase
        )
        self.domains: list[str] = []
        self._opening, self._closing = map(tuple, self.tokenizer(list(MARKERS)))

    def for_call(self, options: Options) -> "AgfProcessor":
        return self

    def encode(self, windows: Sequence[Window]) -> Arrays:
        return {} if windows[0].aspects else self._inputs([window.pieces for window in windows])

    def domain_evidence(self, windows: Sequence[Window], tag_logits: Any) -> None:
        return None

    def propose(self, windows: Sequence[Window], tag_logits: Any, options: Options) -> Iterator[Arrays]:
        """All aspects of the batch together, each marked in its own copy of its sentence."""
        if tag_logits is None:
            aspects = [(row, *words) for row, window in enumerate(windows) for words in window.aspects or ()]
        else:
            aspects = decode_bio(tag_logits, np.array([len(window.words) for window in windows])).tolist()
        per_pass = max(1, _PIECES_PER_PASS // max(window.piece_count for window in windows))
        for first in range(0, len(aspects), per_pass):
            yield self._marked_inputs(windows, aspects[first : first + per_pass])

    def shortlist(self, candidates: Arrays, outputs: Arrays, options: Options) -> tuple[Arrays, Arrays]:
        return {"aspects": candidates["aspects"]}, outputs

    def decode(
        self, windows: Sequence[Window], candidates: Arrays, outputs: Arrays, options: Options, wanted: np.ndarray
    ) -> Iterator[tuple[int, Finding]]:
        """One triplet per aspect. Early in training, a network's output may be missing."""
        threshold = self.config.threshold if options.threshold is None else options.threshold
        aspects = [(row, (first - 1, stop - 1)) for row, first, stop in candidates["aspects"].tolist()]
        opinions: list[list[WordRange]] = [[] for _ in aspects]
        if "tag_logits" in outputs:
            lengths = np.array([len(windows[row].words) + len(MARKERS) for row, _ in aspects])
            for index, *marked in decode_bio(outputs["tag_logits"], lengths).tolist():
                first, stop = (_unmarked(bound, aspects[index][1]) for bound in marked)
                if first < stop:
                    opinions[index].append((first, stop))

        logits = outputs.get("sentiment_logits", np.zeros((len(aspects), len(SENTIMENTS)))).astype(np.float64)
        scores = (1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)).round(SCORE_DIGITS).tolist()
        sentiments = logits.argmax(axis=1)
        for (row, aspect), opinion_ranges, sentiment, score in zip(aspects, opinions, sentiments, scores, strict=True):
            if score > threshold and wanted[row]:
                yield row, Finding(aspect, tuple(opinion_ranges), None, SENTIMENTS[sentiment], score)

    def examples(self, records: Sequence[Record]) -> list[AgfExample]:
        """One example per window. AGF has no implicit aspects, so tuples with one are left out."""
        for record in records:
            if not all(annotation.aspect_labelled for annotation in record.annotations):
                raise ValueError(
                    f"AGF learns from labelled aspects, and a tuple of {record.text!r:.80} has none. Label the "
                    "aspects, or train an iACOS model, such as with --recipe fine-tune."
                )
        grouped = [
            Record(record.text, tuple(group_by_aspect(triplet for triplet in record.annotations if triplet.aspect)))
            for record in records
        ]
        left_out = sum(triplet.aspect is None for record in records for triplet in record.annotations)
        examples: list[AgfExample] = []
        for record, windows in zip(grouped, self.cutter.cut_records(grouped), strict=True):
            triplets: list[list[Triplet]] = [[] for _ in windows]
            for triplet in record.annotations:
                places = [place for span in triplet.spans if (place := locate(windows, span))]
                if len(places) == len(triplet.spans) and len({index for index, _ in places}) == 1:
                    aspect, *opinions = (words for _, words in places)
                    known = None if triplet.opinions is None else opinions
                    triplets[places[0][0]].append(Triplet(aspect, known, SENTIMENTS.index(triplet.sentiment)))
                else:
                    left_out += 1
            examples += map(AgfExample, windows, triplets)
        report_left_out(left_out, "the aspect is implicit, a span is not in the text, or it is longer than max_pieces")
        if all(triplet.opinions is None for example in examples for triplet in example.triplets):
            # The opinion tagger would stay untrained and tag at random, so it learns to find none.
            return [
                AgfExample(window, [triplet._replace(opinions=[]) for triplet in found]) for window, found in examples
            ]
        return examples

    def collate(self, examples: Sequence[AgfExample]) -> Arrays:
        """A training batch of stage one."""
        tags = [
            encode_bio(len(window.words), [triplet.aspect for triplet in triplets]) for window, triplets in examples
        ]
        return {**self._inputs([window.pieces for window, _ in examples]), "tags": pad(tags, IGNORED_TAG)}

    def collate_marked(self, examples: Sequence[AgfExample]) -> Arrays:
        """A training batch of stage two."""
        tags, aspects, sentiments = [], [], []
        for row, (window, [triplet]) in enumerate(examples):
            opinions = [
                (_marked(first, triplet.aspect), _marked(stop - 1, triplet.aspect) + 1)
                for first, stop in triplet.opinions or ()
            ]
            opinion_tags = encode_bio(len(window.words) + len(MARKERS), opinions)
            tags.append([IGNORED_TAG] * len(opinion_tags) if triplet.opinions is None else opinion_tags)
            aspects.append((row, *triplet.aspect))
            sentiments.append(triplet.sentiment)
        inputs = self._marked_inputs([window for window, _ in examples], aspects)
        return {**inputs, "tags": pad(tags, IGNORED_TAG), "sentiments": np.array(sentiments)}

    def _marked_inputs(self, windows: Sequence[Window], aspects: Sequence[Sequence[int]]) -> Arrays:
        sentences = []
        for row, first, stop in aspects:
            words = windows[row].pieces
            sentences.append((*words[:first], self._opening, *words[first:stop], self._closing, *words[stop:]))
        return {**self._inputs(sentences), "aspects": np.array(aspects) + np.array([0, 1, 1])}

    def _inputs(self, sentences: Sequence[Sequence[Pieces]]) -> Arrays:
        inputs, bounds = self.tokenizer.inputs(sentences)
        return {**inputs, "word_bounds": pad(bounds, 0)}


def _marked(word: int, aspect: WordRange) -> int:
    """A word's index once the markers are in."""
    return word + (word >= aspect[0]) + (word >= aspect[1])


def _unmarked(bound: int, aspect: WordRange) -> int:
    """The number of real words before `bound` in the marked sentence."""
    return bound - (bound > aspect[0]) - (bound > aspect[1] + 1)
