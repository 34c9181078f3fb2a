"""Label Studio's JSON: tasks with `data` and `annotations`, whose `result` holds regions and relations. Or JSON-MIN."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ...errors import DataError
from ..changes import Changes
from ..fields import field, id_field, labels_field, located, object_field, placed_items
from ..files import json_line
from ..record import Record, mention
from .regions import Region, RegionLink, as_record, carried_fields, count_scores, json_region, own_fields

_MODEL_VERSION = "gance-hf"
_MINIMAL_KEYS = ("annotation_id", "annotator", "lead_time", "created_at", "updated_at", "agreement")
_SHOWN = "gance_shown_field"
_SPAN_KEYS = ("start", "end", "labels")


def recognises(row: Mapping[str, Any]) -> bool:
    has_results = any(isinstance(row.get(key), list) for key in ("annotations", "completions", "predictions"))
    return _is_minimal(row) or (isinstance(row.get("data"), Mapping) and has_results and row.get("entities") is None)


def _is_minimal(row: Mapping[str, Any]) -> bool:
    return "annotation_id" in row and "lead_time" in row and row.get("relations") is None


def version(row: Mapping[str, Any]) -> tuple[Hashable, tuple[float, ...]] | None:
    """JSON-MIN has a row for each annotation of a task."""
    if not _is_minimal(row) or not row["annotation_id"] or row.get("id") is None:
        return None
    return id_field(row, "id"), (_time(row),)


def with_shown_field(rows: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Note in each task which field held the first task's spans, since a task without spans cannot tell."""
    for _, row in rows:
        if isinstance(row, Mapping) and isinstance(row.get("data"), Mapping):
            with suppress(DataError):  # it is raised again, with its place, when the task's turn comes
                if (read := _read_task(row, Changes())) and read[1]["entities"]:
                    shown = {_SHOWN: read[0]}
                    return [(place, {**task, **shown} if isinstance(task, Mapping) else task) for place, task in rows]
    return rows


def to_record(row: Mapping[str, Any], changes: Changes) -> Record | None:
    read = _read_task(row, changes)
    return read[1] if read else None


def _read_task(row: Mapping[str, Any], changes: Changes) -> tuple[str, Record] | None:
    """Return the field that held the task's text, and its record."""
    if _is_minimal(row):
        return _minimal_record(row, changes)
    data = object_field(row, "data")
    if (chosen := _chosen_annotation(row, changes)) is None:
        return None
    with located(chosen[0]):
        regions, links, tag = _results(field(chosen[1], "result", list), changes)
        shown, record = _record(data, tag or row.get(_SHOWN), regions, links, changes)
        return shown, ({} if row.get("id") is None else {"id": row["id"]}) | record


def _chosen_annotation(task: Mapping[str, Any], changes: Changes) -> tuple[str, Any] | None:
    """Return the annotation marked as ground truth, or else the latest, with its place."""
    if task.get("annotations") is None:  # every export has the key, so this task never went through Label Studio
        for place, prediction in placed_items(task, "predictions"):
            if isinstance(prediction, Mapping) and prediction.get("model_version") == _MODEL_VERSION:
                changes["pre-annotations read as written, without review"] += 1
                return place, prediction
    for key in ("predictions", "drafts"):
        changes.update(f"{key} left out" for _ in placed_items(task, key))

    ranked: list[tuple[bool, float, int, str, Any]] = []
    for place, annotation in [*placed_items(task, "annotations"), *placed_items(task, "completions")]:
        with located(place):
            if isinstance(annotation, Mapping) and _is_withdrawn(annotation):
                changes["cancelled or rejected annotations left out"] += 1
                continue
            field(annotation, "result", list)
            ranked.append((bool(annotation.get("ground_truth")), _time(annotation), len(ranked), place, annotation))
    if not ranked:
        changes["tasks without a submitted annotation left out"] += 1
        return None
    changes.update("annotations left out for the ground truth or a later one" for _ in ranked[1:])
    return max(ranked)[-2:]


def _is_withdrawn(annotation: Mapping[str, Any]) -> bool:
    skipped = annotation.get("was_cancelled") or annotation.get("skipped")
    return bool(skipped) or annotation.get("last_action") == "rejected"


def _time(annotation: Mapping[str, Any]) -> float:
    time = annotation.get("updated_at") or annotation.get("created_at") or 0
    try:
        return time if isinstance(time, int | float) else datetime.fromisoformat(str(time)).timestamp()
    except ValueError:
        raise DataError(f"{time!r} is not a time such as 2025-01-31T12:00:00Z") from None


def _results(results: list[Any], changes: Changes) -> tuple[list[Region], list[RegionLink], str | None]:
    """Return an annotation's regions, its links, and the name of the tag that showed the text."""
    regions, links, tags = [], [], set()
    for index, result in enumerate(results):
        place = f"result[{index}]"
        with located(place):
            kind = field(result, "type", str).lower()
            if kind == "labels":
                region_id = place if result.get("id") is None else id_field(result, "id")
                regions.append(json_region(place, object_field(result, "value"), region_id, *_SPAN_KEYS))
                tags.add(str(result.get("to_name")))
            elif kind == "relation":
                links.append(_link(place, result, changes))
            elif kind.endswith("labels") or (kind == "taxonomy" and "start" in object_field(result, "value")):
                raise DataError(f'"{kind}" are not spans of plain text; annotate with <Labels> on a <Text> tag')
            else:
                changes[f'results of the type "{kind}" left out'] += 1
    if len(tags) > 1:
        raise DataError(f"spans lie in several texts ({', '.join(sorted(tags))}), but a record has one")
    ids = {region.id for region in regions}
    kept = [link for link in links if link.head in ids and link.tail in ids]
    changes.update("relations of deleted or unlabelled regions left out" for _ in links[len(kept) :])
    return regions, kept, next(iter(tags), None)


def _link(place: str, result: Mapping[str, Any], changes: Changes) -> RegionLink:
    head, tail = id_field(result, "from_id"), id_field(result, "to_id")
    direction = result.get("direction") or "right"
    if direction not in ("right", "left", "bi"):
        raise DataError(f'"direction" must be right, left or bi, found {direction!r}')
    if direction == "left":
        changes["relations that point left turned round"] += 1
        head, tail = tail, head
    return RegionLink(place, head, tail, labels_field(result, "labels"), symmetric=direction == "bi")


def _minimal_record(row: Mapping[str, Any], changes: Changes) -> tuple[str, Record] | None:
    """JSON-MIN puts each tag's regions beside the task's data, and drops relations."""
    if not row["annotation_id"]:
        changes["tasks without a submitted annotation left out"] += 1
        return None
    tags = [key for key, value in row.items() if isinstance(value, list) and value and _is_region(value[0])]
    regions = []
    for place, value in (item for tag in tags for item in placed_items(row, tag)):
        with located(place):
            regions.append(json_region(place, value, place, *_SPAN_KEYS))
    changes["tasks read without relations, which JSON-MIN does not hold (export as JSON to keep them)"] += 1
    data = {key: value for key, value in row.items() if key not in (*tags, *_MINIMAL_KEYS, _SHOWN)}
    return _record(data, None, regions, [], changes)


def _is_region(value: Any) -> bool:
    return isinstance(value, Mapping) and all(key in value for key in _SPAN_KEYS)


def _record(
    data: Mapping[str, Any], tag: str | None, regions: list[Region], links: list[RegionLink], changes: Changes
) -> tuple[str, Record]:
    """An export does not say which field of `data` was shown. It is the likeliest one that the spans fit."""
    keys = [key for key, value in data.items() if isinstance(value, str)]
    keys.sort(key=lambda key: (key != tag, key != "text", -len(data[key])))
    quoted = any(region.quote for region in regions)
    errors = []
    for key in keys if quoted else keys[:1]:
        attempt = Changes()
        try:
            record = as_record(data[key], regions, links, attempt)
        except DataError as error:
            errors.append(error)
            continue
        changes.update(attempt)
        if key != "text":
            changes[f'texts taken from the field "{key}"'] += 1
        return key, own_fields(data, changes, key) | record
    if keys and data[keys[0]].startswith(("/data/", "http://", "https://", "s3://", "gs://")):
        raise DataError(f'"{keys[0]}" holds the address of the text; put the text itself in its place')
    raise errors[0] if errors else DataError(f"the task's data holds no text (found: {', '.join(data) or 'no keys'})")


def write(records: Iterable[Record], path: Path, changes: Changes) -> None:
    """Write tasks with `predictions`, which count as annotated only once someone has submitted them."""
    with path.open("wb") as file:
        file.write(b"[\n")
        for number, record in enumerate(records):
            results = [*_region_results(record), *_relation_results(record, changes)]
            task = {
                "data": carried_fields(record, changes) | {"text": record["text"]},
                "predictions": [{"model_version": _MODEL_VERSION, "result": results}],
            }
            file.write(b"," * (number > 0) + json_line(task))
        file.write(b"]\n")


def _region_results(record: Record) -> Iterable[Record]:
    for index, entity in enumerate(record["entities"]):
        value = {"start": entity["start"], "end": entity["end"], "text": mention(record, entity)}
        region = {"id": f"e{index}", "from_name": "label", "to_name": "text", "type": "labels"}
        score = {} if entity.get("score") is None else {"score": entity["score"]}
        yield region | {"value": value | {"labels": [entity["type"]]}} | score


def _relation_results(record: Record, changes: Changes) -> Iterable[Record]:
    """Label Studio keeps one arrow from a region to another, so that arrow bears all the pair's labels."""
    count_scores(record, changes, "relations")
    pairs = defaultdict(list)
    for relation in record["relations"]:
        pairs[relation["head"], relation["tail"]].append(relation)
    for (head, tail), relations in pairs.items():
        symmetric = sum(bool(relation.get("symmetric")) for relation in relations)
        if 0 < symmetric < len(relations):
            changes["symmetric relations written with a direction"] += symmetric
        yield {
            "type": "relation",
            "from_id": f"e{head}",
            "to_id": f"e{tail}",
            "direction": "bi" if symmetric == len(relations) else "right",
            "labels": [relation["type"] for relation in relations],
        }
