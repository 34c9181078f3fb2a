"""Find what will hurt. Each check yields its cases: a key of `ADVICE`, and a line that shows the case."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..data.obstacles import unlearnable
from ..data.record import Record
from ..data.schema import relation_extents, type_counts
from ..data.triples import is_string_annotated, stated_triples
from ..evaluation.scores import TASKS, counted_items
from .advice import ADVICE, MIN_TYPE_EXAMPLES
from .counts import KINDS, type_pair
from .examples import as_triple, describe_item, describe_triple, quoted, record_name
from .plan import Plan, Split

type Cases = Iterator[tuple[str, str]]

_NEARLY_ALL = 0.95
_SHORT_RECORD_SENTENCES = 2
_MAX_KNOWN_TRIPLES = 0.5
_SEPARATORS = re.compile(r"[\s_-]+")


def find_problems(splits: list[Split], plan: Plan) -> list[dict[str, Any]]:
    """Return one finding for each kind of problem that occurs, with its cases in each split. Training comes first."""
    cases: dict[str, dict[str, list[str]]] = {kind: defaultdict(list) for kind in ADVICE}
    training = splits[0]
    for number, split in enumerate(splits):
        checks = [_repeats(split, plan), _unlocated(split), _obstacles(split, plan)]
        if split is training:
            checks += [_untrainable(split, plan), _no_negatives(split), _rare_types(split)]
        else:
            checks += [_unknown_labels(split, plan), _known_triples(split, training)]
            checks += [_overlap(split, other) for other in splits[:number]]
        for check in (*checks, _label_variants(split, splits[:number])):
            for kind, case in check:
                cases[kind][split.name].append(case)
    return [
        {"kind": kind, "problem": problem, "advice": advice, "cases": dict(cases[kind])}
        for kind, (problem, advice) in ADVICE.items()
        if cases[kind]
    ]


def _untrainable(split: Split, plan: Plan) -> Cases:
    if plan.refusal:
        yield "cannot_train", plan.refusal
    if plan.config.entity_types and not plan.config.relation_types:
        yield "no_relations", f"none of {len(split.records):,} records has one"


def _no_negatives(split: Split) -> Cases:
    sentences = related = 0
    for record, document in zip(split.records, split.documents, strict=True):
        segmentation = document.segmentation
        sentences += len(segmentation.sentence_starts)
        spanned = (
            range(segmentation.sentences_spanned(0, first + 1), segmentation.sentences_spanned(0, end) + 1)
            for first, end in relation_extents(record, segmentation)
        )
        related += len(set().union(*spanned))
    records, with_relation = len(split.records), sum(bool(record["relations"]) for record in split.records)
    if related and related >= _NEARLY_ALL * sentences:
        yield "no_negatives", f"{related:,} of {sentences:,} sentences have one"
    # Snippets that were picked for their relations; any long document has a relation somewhere.
    elif with_relation >= _NEARLY_ALL * records and sentences <= _SHORT_RECORD_SENTENCES * records:
        yield "no_negatives", f"{with_relation:,} of {records:,} short records have one"


def _rare_types(split: Split) -> Cases:
    for key, kind in KINDS.items():
        for name, count in reversed(type_counts(split.records, key).most_common()):
            if count < MIN_TYPE_EXAMPLES:
                yield "rare_types", f"the {kind} type {name} has only {count}"


def _label_variants(split: Split, earlier: list[Split]) -> Cases:
    for key, kind in KINDS.items():
        known = [name for other in earlier for name, _ in type_counts(other.records, key).most_common()]
        usual = {_plain_label(name): name for name in reversed(known)}
        for name, count in type_counts(split.records, key).most_common():
            if usual.setdefault(_plain_label(name), name) != name:
                yield "label_variants", f"the {kind} type {name} ({count:,}) beside {usual[_plain_label(name)]}"


def _plain_label(name: str) -> str:
    return _SEPARATORS.sub("", name.casefold()) or name


def _unknown_labels(split: Split, plan: Plan) -> Cases:
    known = {"entities": set(plan.config.entity_types), "relations": set(plan.config.relation_types)}
    for index, record in enumerate(split.records):
        for item in (item for key in KINDS for item in record[key] if item["type"] not in known[key]):
            yield "unknown_types", f"{record_name(record, index)}: {describe_item(record, item)}"
        for relation in record["relations"]:
            head, name, tail = type_pair(record, relation)
            reflexive = relation["head"] == relation["tail"]
            all_known = name in known["relations"] and {head, tail} <= known["entities"]
            if all_known and not plan.allows(head, name, tail, reflexive):
                pair = f"from {head} to {'itself' if reflexive else tail}"
                yield "unknown_type_pairs", f"{record_name(record, index)}: {describe_item(record, relation)}, {pair}"


def _overlap(split: Split, other: Split) -> Cases:
    seen = {_unspaced(record): index for index, record in reversed(list(enumerate(other.records)))}
    for index, record in enumerate(split.records):
        if (text := _unspaced(record)) and text in seen:
            twin = f"{other.name} {record_name(other.records[seen[text]], seen[text])}"
            yield f"overlap_with_{other.name}", f"{record_name(record, index)} is {twin}: {quoted(record['text'])}"


def _unspaced(record: Record) -> str:
    """A tokenised copy of a text differs from it only in white space."""
    return "".join(record["text"].split())


def _known_triples(split: Split, training: Split) -> Cases:
    known = {as_triple(record, relation) for record in training.records for relation in record["relations"]}
    cases = [
        ("known_triples", f"{record_name(record, index)}: {describe_item(record, relation)}")
        for index, record in enumerate(split.records)
        for relation in record["relations"]
        if as_triple(record, relation) in known
    ]
    if len(cases) > _MAX_KNOWN_TRIPLES * sum(len(record["relations"]) for record in split.records):
        yield from cases


def _repeats(split: Split, plan: Plan) -> Cases:
    def labels(record: Record) -> list[set[Any]]:
        by_strings = is_string_annotated(record)
        return [
            set(counted_items(record, task, plan.config.symmetric_types, by_strings=by_strings, gold=True))
            for task in TASKS
        ]

    first_copies: dict[str, int] = {}
    for index, record in enumerate(split.records):
        if (first := first_copies.setdefault(record["text"], index)) != index:
            twin = split.records[first]
            kind = "duplicates" if labels(record) == labels(twin) else "conflicts"
            yield kind, f"{record_name(record, index)} repeats {record_name(twin, first)}: {quoted(record['text'])}"


def _unlocated(split: Split) -> Cases:
    for index, record in enumerate(split.records):
        if is_string_annotated(record):
            in_text = {as_triple(record, relation) for relation in record["relations"]}
            for triple in stated_triples(record):
                if triple not in in_text:
                    yield "unlocated_triples", f"{record_name(record, index)}: {describe_triple(triple)}"


def _obstacles(split: Split, plan: Plan) -> Cases:
    for index, (record, document) in enumerate(zip(split.records, split.documents, strict=True)):
        for obstacle, item in unlearnable(record, document, plan.config.entity_layers):
            yield obstacle, f"{record_name(record, index)}: {describe_item(record, item)}"
