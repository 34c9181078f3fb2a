"""The best score: that of a model which knows the answers, and has to give them through extraction's own steps."""

from collections import Counter, defaultdict
from functools import partial
from typing import Any

from ..data.document import Document, Labelled
from ..data.record import Record
from ..data.triples import is_string_annotated, undecided_relations
from ..evaluation.scores import MAIN_TASKS, counted_items, score_records
from .plan import Plan, Split


def best_scores(split: Split, plan: Plan) -> dict[str, dict[str, Any]]:
    """Return the micro scores of the best answers for each task. Copies of a text have to share one answer."""
    copies = defaultdict(list)
    for record, document in zip(split.records, split.documents, strict=True):
        segmentation = document.segmentation
        key = (
            segmentation.text,
            tuple(segmentation.own_words),
            tuple(segmentation.sentence_starts),
            is_string_annotated(record),
        )
        copies[key].append((record, document))
    groups = [[record for record, _ in group] for group in copies.values()]
    answers = [_answer([record for record, _ in group], group[0][1], plan) for group in copies.values()]
    return {task: _best_selection(answers, groups, task, plan.config.symmetric_types) for task in MAIN_TASKS}


def _answer(copies: list[Record], document: Document, plan: Plan) -> Record:
    """Return all the annotations of a text's copies that the model could put out."""
    votes, pooled = _pooled(copies, document, plan)
    windows = [
        (
            {(start, end, name): votes[start + offset, end + offset, name] for start, end, name in entities},
            dict.fromkeys(relations, 1.0),
        )
        for (offset, _), (entities, relations) in zip(document.windows, document.annotations(pooled), strict=True)
    ]
    found, links = document.settle(*document.merge(windows), plan.config.entity_layers)
    index = {entity: number for number, entity in enumerate(found)}
    spans = [(*document.segmentation.char_span(start, end), name) for start, end, name in found]
    return {
        "text": copies[0]["text"],
        "entities": [{"start": start, "end": end, "type": name} for start, end, name in spans],
        "relations": [{"head": index[head], "tail": index[tail], "type": name} for head, tail, name in links],
    }


def _pooled(copies: list[Record], document: Document, plan: Plan) -> tuple[dict[Labelled, float], Record]:
    """Join the annotations that fit the model's labels and words, and rank the entities for where nesting runs out."""
    votes: dict[Labelled, float] = defaultdict(float)
    pooled: Record = {"entities": [], "relations": []}
    for record in copies:
        entities, index = record["entities"], {}
        for number, entity in enumerate(entities):
            if entity["type"] in plan.config.entity_types and _is_whole_words(entity, document):
                index[number] = len(pooled["entities"])
                pooled["entities"].append(entity)
                votes[document.over_words(entity)] += 1
        # Scored by strings, a triple may be found between any occurrences of its names.
        for relation in record["relations"] + undecided_relations(record):
            head, tail, name = relation["head"], relation["tail"], relation["type"]
            if {head, tail} <= index.keys() and plan.allows(
                entities[head]["type"], name, entities[tail]["type"], head == tail
            ):
                pooled["relations"].append({"head": index[head], "tail": index[tail], "type": name})
                for end in (head, tail):
                    votes[document.over_words(entities[end])] += 1
    return votes, pooled


def _is_whole_words(entity: Record, document: Document) -> bool:
    first, end, _ = document.over_words(entity)
    segmentation = document.segmentation
    return first < end and segmentation.char_span(*segmentation.widened(first, end)) == (entity["start"], entity["end"])


def _best_selection(
    answers: list[Record], groups: list[list[Record]], task: str, symmetric: list[str]
) -> dict[str, Any]:
    """An item raises F1 if the share of copies that have it exceeds half that F1, so the bar rises until it holds."""
    field = MAIN_TASKS[task]
    shares = [_shares(answer, copies, task, symmetric) for answer, copies in zip(answers, groups, strict=True)]
    gold = [record for copies in groups for record in copies]
    bar = 0.0
    while True:
        predictions: list[Record] = []
        for answer, answer_shares, copies in zip(answers, shares, groups, strict=True):
            kept = [item for item, share in zip(answer[field], answer_shares, strict=True) if share > bar]
            predictions += [answer | {"relations": []} | {field: kept}] * len(copies)
        scores: dict[str, Any] = score_records(predictions, gold, symmetric)[task]["micro"]
        if not any(bar < share <= scores["f1"] / 2 for answer_shares in shares for share in answer_shares):
            return scores
        bar = scores["f1"] / 2


def _shares(answer: Record, copies: list[Record], task: str, symmetric: list[str]) -> list[float]:
    items = partial(counted_items, task=task, symmetric=symmetric, by_strings=is_string_annotated(copies[0]))
    gold = Counter(item for record in copies for item in set(items(record, gold=True)))
    return [gold[item] / len(copies) for item in items(answer, gold=False)]
