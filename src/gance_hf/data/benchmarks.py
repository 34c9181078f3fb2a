"""Public benchmarks, through a `datasets` builder."""

import hashlib
import os
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from datasets import (
    DatasetDict,
    DatasetInfo,
    DownloadConfig,
    DownloadManager,
    Features,
    GeneratorBasedBuilder,
    List,
    SplitGenerator,
    Value,
)
from datasets.exceptions import DatasetGenerationError

from ..errors import DataError, UsageError
from .annotations import read_records
from .columns import FEATURES
from .files import sha256
from .record import Record
from .triples import TRIPLE_KEYS

BENCHMARKS = tomllib.loads(files(__package__).joinpath("benchmarks.toml").read_text(encoding="utf-8"))

_PARSER_VERSION = 1
"""Part of the cache key. Raise it whenever the same files would give other records."""


def load_benchmark(
    name: str,
    data_dir: str | os.PathLike[str] | None = None,
    fold: int | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
) -> DatasetDict:
    """Load a public benchmark as records.

    Args:
        name: "conll04", "conll04-paper", "ade", "scierc", "webnlg", "webnlg-star", "nyt", "nyt-star", "nyt11" or
            "duie".
        data_dir: A folder that holds the files, gzipped or not. By default they are downloaded and checked.
        fold: For "ade", the test fold, from 0 (the default) to 9.
        cache_dir: Where `datasets` keeps downloads and prepared data.

    Returns:
        The splits `train`, `validation` and `test`. ADE has no `validation`, DuIE no `test`, NYT11 only `test`, and
        NYT has `train` only if `data_dir` does.
    """
    if name not in BENCHMARKS:
        raise UsageError(f"there is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    benchmark = BENCHMARKS[name]
    entries = benchmark["files"]
    if folds := benchmark.get("folds"):
        if (fold or 0) not in range(folds):
            raise UsageError(f"{name} has the folds 0 to {folds - 1}, not {fold!r}")
        entries = {"train": entries["all"], "test": entries[f"test{fold or 0}"]}
    elif fold is not None:
        raise UsageError(f"{name} has no folds")

    cache = None if cache_dir is None else os.fspath(cache_dir)
    found = {
        split: _download(benchmark, entry, cache) if data_dir is None else _find(benchmark, entry, Path(data_dir))
        for split, entry in entries.items()
    }
    paths = {split: path for split, path in found.items() if path}
    builder = BenchmarkBuilder(name, paths, cache)
    try:
        builder.download_and_prepare()
    except DatasetGenerationError as error:
        if isinstance(error.__cause__, DataError):
            raise error.__cause__ from None
        raise
    return builder.as_dataset()


class BenchmarkBuilder(GeneratorBasedBuilder):
    """Caches a benchmark under its files' contents, so that an edited file is always read again."""

    def __init__(self, benchmark: str, paths: dict[str, Path], cache_dir: str | None) -> None:
        self.benchmark = BENCHMARKS[benchmark]
        self.paths = paths
        contents = [_PARSER_VERSION, {split: sha256(path) for split, path in paths.items()}]
        key = hashlib.sha256(repr(contents).encode()).hexdigest()[:16]
        super().__init__(cache_dir=cache_dir, dataset_name=benchmark.replace("-", "_"), config_id=f"gance-{key}")

    def _info(self) -> DatasetInfo:
        features = {"id": Value("string"), **FEATURES}
        if self.benchmark.get("by_strings"):
            features["triples"] = List({key: Value("string") for key in TRIPLE_KEYS})
        else:
            features["words"] = features["sentences"] = List(List(Value("int64")))
        if "symmetric" in self.benchmark:
            features["relations"] = List({**FEATURES["relations"].feature, "symmetric": Value("bool")})
        return DatasetInfo(features=Features(features))

    def _split_generators(self, dl_manager: DownloadManager) -> list[SplitGenerator]:
        return [SplitGenerator(name=split, gen_kwargs={"split": split}) for split in self.paths]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, Record]]:
        records = self._read(split)
        if "folds" in self.benchmark and split == "train":
            held_out = {record["id"] for record in self._read("test")}
            records = [record for record in records if record["id"] not in held_out]
        yield from enumerate(records)

    def _read(self, split: str) -> list[Record]:
        records = []
        for number, record in enumerate(read_records(self.paths[split])):
            if symmetric := self.benchmark.get("symmetric"):
                record["relations"] = [r | {"symmetric": r["type"] in symmetric} for r in record["relations"]]
            record["id"] = str(record.get("id", f"{split}-{number}"))
            records.append({key: record.get(key) for key in self.info.features})
        return records


def _find(benchmark: dict[str, Any], entry: dict[str, str], data_dir: Path) -> Path | None:
    for folder in (data_dir, data_dir / benchmark["folder"]):
        for name in (entry["name"], f"{entry['name']}.gz", entry.get("published_as", entry["name"])):
            if (folder / name).is_file():
                return folder / name
    if "sha256" not in entry:
        return None
    raise DataError(f"neither {data_dir} nor {data_dir / benchmark['folder']} holds {entry['name']}")


def _download(benchmark: dict[str, Any], entry: dict[str, str], cache_dir: str | None) -> Path | None:
    if "sha256" not in entry:
        return None
    url = f"{benchmark['url']}/{entry.get('published_as', entry['name'])}"
    config = DownloadConfig(cache_dir=cache_dir and Path(cache_dir) / "downloads", use_etag=False)
    try:
        path = Path(DownloadManager(download_config=config).download(url))
    except OSError as error:
        raise DataError(f"cannot download {url} ({error}); fetch the files another way and pass data_dir") from None
    if (found := sha256(path)) != entry["sha256"]:
        path.unlink()
        raise DataError(f"{url} has the SHA-256 {found}, not {entry['sha256']}; the download was dropped")
    return path
