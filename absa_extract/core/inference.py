"""The one inference loop: encode, tag, propose, classify, decode."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from absa_extract.core.categories import Categories
from absa_extract.core.readings import Finding, Reading
from absa_extract.core.records import Annotation, Record, Span
from absa_extract.core.windows import Window, WindowCutter

Arrays = dict[str, np.ndarray]
SCORE_DIGITS = 4
_FEWEST_PIECES_TO_SHARE = 128  # Below this, handing a batch to another thread costs more than it saves.


@dataclass(frozen=True)
class Options:
    """What a caller can choose.

    Attributes:
        threshold: Keep tuples that score above this. `None` is the model's own, tuned on dev.
        batch_size: Windows in one batch. `None` fills the backend's budget of word pieces.
        domain: Use only the categories of this domain. Without it, a model that can tell picks one for each text.
        categories: The caller's own categories, in place of the model's: names, or a mapping of names to phrases.
        pool_categories: For a head that scores category and sentiment as one label, give a tuple's best category
            the sum over all, so that doubt about the category alone does not drop it. Always so for named aspects.
    """

    threshold: float | None = None
    batch_size: int | None = None
    domain: str | None = None
    pool_categories: bool = False
    categories: Categories | None = None

    def __post_init__(self) -> None:
        if self.categories is not None:
            object.__setattr__(self, "categories", Categories.of(self.categories))
        if self.threshold is not None and not (isinstance(self.threshold, Real) and 0 <= self.threshold <= 1):
            raise ValueError(f"threshold is a number from 0 to 1, not {self.threshold!r}.")
        if self.batch_size is not None and (not isinstance(self.batch_size, Integral) or self.batch_size < 1):
            raise ValueError(f"batch_size is a whole number of 1 or more, not {self.batch_size!r}.")


class Chunk(NamedTuple):
    """Texts that are batched together. `aspects` holds for each the only aspects to judge."""

    texts: Sequence[str]
    aspects: Sequence[Sequence[Span]] | None = None


class Backend(Protocol):
    """Runs the network."""

    @property
    def batch_pieces(self) -> int:
        """The word pieces, padding included, that make a good batch."""

    @property
    def workers(self) -> int:
        """How many threads should feed it batches. 0 runs every batch on the calling thread."""

    def is_current(self) -> bool:
        """Whether it still computes what the model would."""

    def tag(self, inputs: Arrays) -> tuple[Any, np.ndarray]:
        """Return whatever `classify` needs from the encoder, and the tag logits."""

    def classify(self, state: Any, candidates: Arrays) -> Arrays: ...


class Processor(Protocol):
    """The steps of one model that surround its network."""

    cutter: WindowCutter
    domains: list[str]

    @property
    def reads_names(self) -> bool:
        """Whether it can file tuples under a caller's categories."""

    def for_call(self, options: Options) -> Self:
        """A processor that is ready for these options. It is made once, before the first batch."""

    def encode(self, windows: Sequence[Window]) -> Arrays:
        """The input of `tag`. Empty if there is nothing to tag."""

    def domain_evidence(self, windows: Sequence[Window], tag_logits: Any) -> np.ndarray | None:
        """Each window's log-probability of each domain, if the model can tell."""

    def propose(self, windows: Sequence[Window], tag_logits: Any, options: Options) -> Iterator[Arrays]:
        """Yield the candidates to classify, in groups of bounded size."""

    def shortlist(self, candidates: Arrays, outputs: Arrays, options: Options) -> tuple[Arrays, Arrays]:
        """Drop the candidates that cannot give a finding. The rest wait until the domains are known."""

    def decode(
        self, windows: Sequence[Window], candidates: Arrays, outputs: Arrays, options: Options, wanted: np.ndarray
    ) -> Iterator[tuple[int, Finding]]:
        """Yield each finding with the index of its window, for the windows that `wanted` marks."""


class _Classified(NamedTuple):
    windows: Sequence[Window]
    domain_evidence: np.ndarray | None
    groups: list[tuple[Arrays, Arrays]]


@dataclass(frozen=True)
class Extractor:
    processor: Processor
    backend: Backend

    def check(self, options: Options) -> None:
        """Refuse options that this model cannot serve."""
        if options.domain is not None and options.domain not in self.processor.domains:
            known = ", ".join(self.processor.domains) or "none, so leave the domain out"
            raise ValueError(f"Unknown domain {options.domain!r}. This model's domains: {known}.")
        if options.categories and not self.processor.reads_names:
            raise ValueError(
                "This model knows only the categories that it was trained on, and cannot use others by their names. "
                "Leave the categories out, or use the bundled model."
            )

    def __call__(
        self, texts: Sequence[str], options: Options, aspects: Sequence[Sequence[Span]] | None = None
    ) -> list[list[Annotation]]:
        """Extract the tuples of each text, in reading order.

        Args:
            aspects: For each text, the only aspects to judge. One that gets no tuple is neutral, with score 0.
        """
        [readings] = self.stream([Chunk(texts, aspects)], options)
        return [reading.annotations() for reading in readings]

    def stream(self, chunks: Iterable[Chunk], options: Options) -> Iterator[list[Reading]]:
        """Read each chunk. While the backend's workers run one, this thread cuts the next and decodes the last."""
        self.check(options)
        workers = self.backend.workers  # This also makes PyTorch safe in a forked process, which the next line needs.
        return replace(self, processor=self.processor.for_call(options))._stream(chunks, options, workers)

    def _stream(self, chunks: Iterable[Chunk], options: Options, workers: int) -> Iterator[list[Reading]]:
        if not workers:
            yield from (self._start(chunk, options, None)() for chunk in chunks)
            return
        pool = ThreadPoolExecutor(workers)  # It starts no thread until it is given work.
        running: list[Callable[[], list[Reading]]] = []
        started = (self._start(chunk, options, pool) for chunk in chunks)
        try:
            while True:
                try:
                    running.append(next(started))
                except StopIteration:
                    break
                except Exception:  # What came before a bad text is still delivered.
                    yield from (finish() for finish in running)
                    raise
                if len(running) > 1:
                    yield running.pop(0)()
            yield from (finish() for finish in running)
        finally:
            pool.shutdown(cancel_futures=True)

    def predict_records(
        self, records: Sequence[Record], options: Options, *, gold_aspects: bool = False
    ) -> list[list[Annotation]]:
        """Extract from each record's text, within the record's domain if the model knows it."""
        domains = [record.domain if record.domain in self.processor.domains else options.domain for record in records]
        predicted: dict[int, list[Annotation]] = {}
        for domain in dict.fromkeys(domains):
            chosen = {index: record for index, record in enumerate(records) if domains[index] == domain}
            texts = [record.text for record in chosen.values()]
            aspects = [_explicit_aspects(record) for record in chosen.values()] if gold_aspects else None
            predicted.update(zip(chosen, self(texts, replace(options, domain=domain), aspects), strict=True))
        return [predicted[index] for index in range(len(records))]

    def _start(self, chunk: Chunk, options: Options, pool: Executor | None) -> Callable[[], list[Reading]]:
        """Set the network going on a chunk's distinct windows. The result waits for it and decodes."""
        cutter = self.processor.cutter
        by_text = cutter.cut(chunk.texts) if chunk.aspects is None else cutter.cut_around(chunk.texts, chunk.aspects)
        distinct: dict[Hashable, tuple[int, Window]] = {}
        ids_by_text = [
            [distinct.setdefault(window.key, (len(distinct), window))[0] for window in windows] for windows in by_text
        ]
        windows = [window for _, window in distinct.values()]
        batches = self._batches(np.array([window.piece_count for window in windows]), options)
        run = pool.map if pool and len(batches) > 1 else map
        classified = run(partial(self._classify, options), [[windows[index] for index in batch] for batch in batches])

        def finish() -> list[Reading]:
            domains, findings = self._decode(list(zip(batches, classified, strict=True)), ids_by_text, options)
            texts = zip(chunk.texts, by_text, ids_by_text, domains, chunk.aspects or [()] * len(by_text), strict=True)
            return [
                Reading(text, domain, windows, [findings.get((window_id, domain), ()) for window_id in ids], named)
                for text, windows, ids, domain, named in texts
            ]

        return finish

    def _batches(self, lengths: np.ndarray, options: Options) -> list[list[int]]:
        """Windows of similar length, the longest first. Few windows make small batches, so that no worker idles."""
        order, batches = np.argsort(-lengths, kind="stable").tolist(), []
        budget = self.backend.batch_pieces
        if self.backend.workers > 1:
            budget = min(budget, max(_FEWEST_PIECES_TO_SHARE, int(lengths.sum()) // self.backend.workers))
        first = 0
        while first < len(order):
            size = options.batch_size or max(1, budget // int(lengths[order[first]]))
            batches.append(order[first : first + size])
            first += size
        return batches

    def _classify(self, options: Options, windows: Sequence[Window]) -> _Classified:
        processor = self.processor
        inputs = processor.encode(windows)
        state, tag_logits = self.backend.tag(inputs) if inputs else (None, None)
        evidence = processor.domain_evidence(windows, tag_logits) if options.domain is None else None
        groups = [
            processor.shortlist(candidates, self.backend.classify(state, candidates), options)
            for candidates in processor.propose(windows, tag_logits, options)
        ]
        return _Classified(windows, evidence, groups)

    def _decode(
        self, batches: list[tuple[list[int], _Classified]], ids_by_text: list[list[int]], options: Options
    ) -> tuple[Sequence[str | None], dict[tuple[int, str | None], list[Finding]]]:
        """Each text's domain, and the findings of each window in the domains of the texts that hold it.

        A text takes the domain for which the sum of its windows' evidence is highest.
        """
        order = [window_id for batch, _ in batches for window_id in batch]
        window_ids = np.array([window_id for ids in ids_by_text for window_id in ids], dtype=int)
        text_ids = np.repeat(np.arange(len(ids_by_text)), list(map(len, ids_by_text)))
        domains: Sequence[str | None] = [options.domain] * len(ids_by_text)
        if evidence := [result.domain_evidence for _, result in batches if result.domain_evidence is not None]:
            totals = np.zeros((len(ids_by_text), evidence[0].shape[1]))
            np.add.at(totals, text_ids, np.concatenate(evidence)[np.argsort(order)][window_ids])
            domains = [self.processor.domains[index] for index in totals.argmax(axis=1).tolist()]

        findings: dict[tuple[int, str | None], list[Finding]] = {}
        for domain in set(domains):
            wanted, in_domain = np.zeros(len(order), dtype=bool), replace(options, domain=domain)
            wanted[window_ids[np.array([chosen == domain for chosen in domains])[text_ids]]] = True
            for batch, (windows, _, groups) in batches:
                for group in groups if wanted[batch].any() else ():
                    for row, finding in self.processor.decode(windows, *group, in_domain, wanted[batch]):
                        findings.setdefault((batch[row], domain), []).append(finding)
        return domains, findings


def _explicit_aspects(record: Record) -> list[Span]:
    return [annotation.aspect for annotation in record.annotations if annotation.aspect]
