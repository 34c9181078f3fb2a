"""GraphML: a node for each name and type, and an edge for each relation type between two nodes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

from ..changes import Changes
from ..record import Record, marked_symmetric, mention
from .evidence import count_left_out, evidence_spans

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

type _Node = tuple[str, str]
"""A name and its entity type."""


@dataclass
class _Edge:
    """All the statements of one fact. The dictionaries serve as sets that keep their order."""

    count: int = 0
    scores: list[float] = field(default_factory=list)
    evidence: dict[str, None] = field(default_factory=dict)
    records: dict[str, None] = field(default_factory=dict)

    def add(self, relation: Record, evidence: str, record_name: str) -> None:
        self.count += 1
        self.evidence[_on_one_line(evidence)] = self.records[_on_one_line(record_name)] = None
        if isinstance(relation.get("score"), Real):
            self.scores.append(float(relation["score"]))

    def attributes(self) -> dict[str, Any]:
        lines = {"evidence": "\n".join(self.evidence), "records": "\n".join(self.records)}
        return {"count": self.count, **lines} | ({"score": max(self.scores)} if self.scores else {})


def write(records: Iterable[Record], path: Path, changes: Changes) -> None:
    import networkx  # slow to import, and only this format needs it

    records = list(records)
    symmetric = marked_symmetric(records)
    mentions, edges = _merged(records, symmetric, changes)
    node_ids = {node: f"n{number}" for number, node in enumerate(mentions)}
    graph = networkx.MultiDiGraph()
    for (name, kind), count in mentions.items():
        graph.add_node(node_ids[name, kind], **_as_xml({"label": name, "type": kind, "count": count}, changes))
    for number, ((head, tail, name), edge) in enumerate(edges.items()):
        attributes = {"label": name, "type": name, "symmetric": name in symmetric, **edge.attributes()}
        graph.add_edge(node_ids[head], node_ids[tail], f"e{number}", **_as_xml(attributes, changes))
    networkx.write_graphml_xml(graph, path)


def _merged(
    records: list[Record], symmetric: set[str], changes: Changes
) -> tuple[Counter[_Node], dict[tuple[_Node, _Node, str], _Edge]]:
    mentions: Counter[_Node] = Counter()
    edges: dict[tuple[_Node, _Node, str], _Edge] = defaultdict(_Edge)
    for number, record in enumerate(records, 1):
        count_left_out(record, changes)
        nodes = [(_on_one_line(mention(record, entity)), entity["type"]) for entity in record["entities"]]
        mentions.update(nodes)
        record_name = f"#{number}" if record.get("id") is None else str(record["id"])
        stated = set()
        for relation, (start, end) in zip(record["relations"], evidence_spans(record), strict=True):
            head, tail, name = relation["head"], relation["tail"], relation["type"]
            if name in symmetric:
                head, tail = sorted((head, tail), key=lambda index: (nodes[index], index))
            if (head, tail, name) not in stated:
                stated.add((head, tail, name))
                edges[nodes[head], nodes[tail], name].add(relation, record["text"][start:end], record_name)
    return mentions, edges


def _on_one_line(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _as_xml(attributes: dict[str, Any], changes: Changes) -> dict[str, Any]:
    for key, value in attributes.items():
        if isinstance(value, str) and _NOT_XML.search(value):
            attributes[key], replaced = _NOT_XML.subn("\N{REPLACEMENT CHARACTER}", value)
            changes["characters that XML cannot hold replaced"] += replaced
    return attributes
