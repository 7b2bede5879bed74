"""Tell the evidence that labels a stated fact from evidence that was left behind when a prediction was corrected."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from absa_extract.core.records import Annotation
from absa_extract.core.sentences import sentence_starts
from absa_extract.core.words import split_words


def without_stale_evidence(text: str, annotations: Sequence[Annotation]) -> list[Annotation]:
    """Keep evidence only where it is in the text and stands in for an opinion.

    A model takes evidence from the aspect's own sentence. In a tuple with a score, evidence in another sentence
    therefore belonged to the aspect that was replaced.
    """
    if not any(annotation.evidence for annotation in annotations):
        return list(annotations)
    words = split_words(text)
    boundaries = [words[index].start for index in sentence_starts(text, words)]
    opinions = {span for annotation in annotations for span in annotation.opinions or ()}

    def is_stale(annotation: Annotation) -> bool:
        aspect, evidence = annotation.aspect, annotation.evidence
        if evidence is None or annotation.opinions or not evidence.placed or evidence in opinions:
            return True
        if aspect is None or annotation.score is None:
            return False
        first, last, of_aspect = (
            bisect_right(boundaries, at) for at in (evidence.start, evidence.end - 1, aspect.start)
        )
        return not first <= of_aspect <= last

    return [replace(annotation, evidence=None) if is_stale(annotation) else annotation for annotation in annotations]
