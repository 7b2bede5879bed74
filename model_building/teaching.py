"""Turn what a teacher believes about raw sentences into lessons for the student."""

import hashlib
import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from absa_extract.backends.devices import has_fast_bf16
from absa_extract.backends.pytorch import TorchBackend
from absa_extract.core.inference import Arrays, Options
from absa_extract.core.records import SENTIMENTS, Annotation
from absa_extract.core.tagging import BIOES_TAGS, encode_bioes
from absa_extract.core.windows import Window
from absa_extract.jobs.loading import load_model
from absa_extract.models.iacos.examples import IacosExample, Quad, overlap
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT, UNKNOWN, to_slots
from absa_extract.models.iacos.processing import IacosProcessor
from absa_extract.models.iacos.scores import log_softmax, sigmoid
from model_building import RUNS
from model_building.lessons import MEANING_SIZE, Lesson, Source
from model_building.schemes import Heading

_SENTENCES_PER_FILE = 2000
_PIECES_PER_BATCH = 1200
_LOWEST_SHARE = 0.05  # Less likely pairs, sentiments and categories are too many, and teach little.
_LIKELY = 0.25  # Only a pair this likely is taught its meaning.


class Pool(NamedTuple):
    """Sentences for one teacher, who is told the domain `told`.

    A source's domain is what the student's detector should answer, and its annotations are only hints.
    """

    teacher: str
    told: str | None
    sources: list[Source]
    repeats: int = 1


class Belief(NamedTuple):
    """A teacher's probabilities for one sentence. `pairs` holds the slots, and `by_pair` the head's outputs."""

    tag_shares: np.ndarray
    sentiments: np.ndarray
    pairs: np.ndarray
    by_pair: Arrays


def beliefs(pool: Pool) -> Iterator[Belief]:
    """The teacher is loaded only for the sentences that no earlier run has labelled."""
    teacher = None
    for first in range(0, len(pool.sources), _SENTENCES_PER_FILE):
        texts = [source.record.text for source in pool.sources[first : first + _SENTENCES_PER_FILE]]
        digest = hashlib.sha256(ascii((pool.told, texts)).encode()).hexdigest()[:16]
        path = RUNS / f"{pool.teacher}.labels" / f"{digest}.pickle"
        if not path.exists():
            teacher = teacher or load_model(str(RUNS / pool.teacher))
            _save(path, _read(*teacher, texts, pool.told))
        yield from pickle.loads(path.read_bytes())


def _save(path: Path, labelled: list[Belief]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".partial").write_bytes(pickle.dumps(labelled))
    path.with_suffix(".partial").replace(path)


def _read(model: Any, tokenizer: Any, texts: Sequence[str], told: str | None) -> list[Belief]:
    options, backend = Options(domain=told), TorchBackend(model, bf16=has_fast_bf16(model.device.type))
    processor = model.make_processor(tokenizer).for_call(options)
    windows = [window for [window] in processor.cutter.cut(texts)]
    order = sorted(range(len(texts)), key=lambda index: -windows[index].piece_count)
    allowed, found = np.array(model.config.allowed(told)), {}
    while order:
        size = _PIECES_PER_BATCH // (windows[order[0]].piece_count + 4)
        rows, order = order[:size], order[size:]
        batch = [windows[index] for index in rows]
        states, logits = backend.tag(processor.encode(batch))
        tag_shares = np.exp(log_softmax(logits[:, FIRST_WORD_SLOT:, : len(BIOES_TAGS)])).astype(np.float16)
        for candidates in processor.propose(batch, logits, options):
            pairs, outputs = candidates["pairs"], backend.classify(states, candidates)
            shares = np.exp(log_softmax(np.where(allowed, outputs["category_logits"], -np.inf)))
            likeliest = np.argsort(-shares, axis=1)[:, :3]
            by_pair = {
                "pair": sigmoid(outputs["pair_logits"]),
                "fact": sigmoid(outputs["fact_logits"]),
                "sentiments": np.exp(log_softmax(outputs["sentiment_logits"])),
                "categories": likeliest,
                "category_shares": np.take_along_axis(shares, likeliest, axis=1),
                "meaning": outputs["vectors"][:, :MEANING_SIZE].astype(np.float16),
            }
            for row in np.unique(pairs[:, 0]).tolist():
                its = pairs[:, 0] == row
                found[rows[row]] = Belief(
                    tag_shares[row, : len(batch[row].words)].copy(),
                    sigmoid(outputs["window_logits"][its][0]),
                    pairs[its, 1:],
                    {name: values[its] for name, values in by_pair.items()},
                )
    return [found[index] for index in range(len(texts))]


def taught_lessons(processor: IacosProcessor, pool: Pool) -> list[Lesson]:
    """Both models split a sentence into the same words, whatever their tokenizers, so the slots carry over."""
    config, lessons = processor.config, []
    by_text = processor.cutter.cut([source.record.text for source in pool.sources])
    for source, [window], belief in zip(pool.sources, by_text, beliefs(pool), strict=True):
        hints = source.record.annotations
        if len(hints) == 1 and not hints[0].spans:
            belief = _with_known_sentiment(belief, SENTIMENTS.index(hints[0].sentiment))
        quads, meanings, headings = [], [], []
        for row in np.flatnonzero(belief.by_pair["pair"] > _LOWEST_SHARE).tolist():
            its_quads = sorted(_quads(belief, row, with_category=bool(pool.told)), key=lambda quad: -quad.weight)
            likely, others = belief.by_pair["pair"][row] > _LIKELY, len(its_quads) - 1
            category = _hinted_category(window, its_quads[0], hints) if likely else None
            quads += its_quads
            meanings += [belief.by_pair["meaning"][row] * likely, *[np.zeros(MEANING_SIZE, np.float16)] * others]
            headings += [Heading(source.about, category) if source.about and category else None, *[None] * others]
        aspects, opinions = ({(first, stop) for first, stop in spans.tolist()} for spans in np.hsplit(belief.pairs, 2))
        tags = encode_bioes(FIRST_WORD_SLOT + len(window.words), aspects, opinions)
        domain = config.domain_names.index(source.record.domain) if source.record.domain else UNKNOWN
        example = IacosExample(window, tags, quads, belief.sentiments.tolist(), domain, config.domain_id(pool.told))
        vectors = np.array(meanings, dtype=np.float16).reshape(-1, MEANING_SIZE)
        lessons.append(Lesson(example, vectors, headings, belief.tag_shares))
    return lessons


def _quads(belief: Belief, row: int, *, with_category: bool) -> Iterator[Quad]:
    """A pair's probability, shared out over its likely sentiments and categories."""

    def likely(labels: Sequence[int], shares: np.ndarray) -> list[tuple[int, float]]:
        shares = shares * (shares >= min(_LOWEST_SHARE, shares.max()))
        return [(label, share) for label, share in zip(labels, (shares / shares.sum()).tolist(), strict=True) if share]

    pair = {name: values[row] for name, values in belief.by_pair.items()}
    aspect_first, aspect_stop, opinion_first, opinion_stop = belief.pairs[row].tolist()
    fact = float(pair["fact"]) if opinion_first >= FIRST_WORD_SLOT else UNKNOWN
    categories = likely(pair["categories"].tolist(), pair["category_shares"]) if with_category else [(UNKNOWN, 1.0)]
    for sentiment, sentiment_share in likely(range(len(SENTIMENTS)), pair["sentiments"]):
        for category, category_share in categories:
            weight = float(pair["pair"]) * sentiment_share * category_share
            yield Quad((aspect_first, aspect_stop), (opinion_first, opinion_stop), category, sentiment, weight, fact)


def _with_known_sentiment(belief: Belief, sentiment: int) -> Belief:
    """The sentence was written to make one point with this sentiment. The teacher only says in which words."""
    certain, pair = np.eye(len(SENTIMENTS))[sentiment], belief.by_pair["pair"]
    known = {"pair": pair / min(1.0, pair.sum() + 1e-6), "sentiments": np.tile(certain, (len(pair), 1))}
    return belief._replace(sentiments=certain, by_pair=belief.by_pair | known)


def _hinted_category(window: Window, quad: Quad, hints: Sequence[Annotation]) -> str | None:
    """The category of a label that shares words with the quadruple's opinion or, if it has none, with its aspect."""
    for hint in hints:
        span, slots = (hint.opinions[0], quad.opinion) if hint.opinions else (hint.aspect, quad.aspect)
        words = window.to_word_range(span) if span and span.placed else None
        if (words and overlap(to_slots(words), slots)) or (not span and len(hints) == 1):
            return hint.category
    return None
