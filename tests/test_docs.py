"""Run the manual's examples as they stand, on the toy corpus and a tiny backbone."""

import io
import re
import shlex
import shutil
import sys
from pathlib import Path
from unittest.mock import create_autospec

import pytest
from huggingface_hub import HfApi
from toy import FAST, ROOT, corpus, write_jsonl
from transformers import AutoModel, AutoProcessor, pipeline

import gance_hf
from gance_hf import cli, hub

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"(?:echo \"(.*)\" \| )?(?:gance|.* -m gance_hf) ([^|]*)(?:\| head.*)?")
BLOCKS = {
    f"{page.stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL), 1)
    if block[0] == "python" or COMMAND.match(block[1])
}
SLOW_TO_LEARN = {"epochs": 12, "batch_tokens": 48}


@pytest.fixture
def workspace(tmp_path, monkeypatch, checkpoint, backbone, extract):
    """A folder with the files that the examples name. Training is cut down, and the Hub is a mock."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(checkpoint, "my-model")
    held_out = corpus(20, seed=2)
    for name in ("train", "more"):
        write_jsonl(Path(f"{name}.jsonl"), corpus(100))
    for name in ("dev", "test", "rows", "corpus", "ordinary-text"):
        write_jsonl(Path(f"{name}.jsonl"), held_out)
    write_jsonl(Path("found.jsonl"), extract(held_out))
    gance_hf.save_annotations(corpus(100), "export.json", "doccano")
    for name in ("report.txt", "articles/a.txt", "texts/a.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("Darwin works for Nokia, and lives in Lima.")

    from_keywords = gance_hf.GanceTrainingArguments.from_keywords

    def cut_down(settings):
        small = FAST | ({} if "checkpoint" in settings else {"encoder": backbone})
        return from_keywords(small | (SLOW_TO_LEARN if settings.get("preset") == "gance" else {}) | settings)

    monkeypatch.setattr(gance_hf.GanceTrainingArguments, "from_keywords", cut_down)
    monkeypatch.setattr(gance_hf, "load_benchmark", create_autospec(gance_hf.load_benchmark))
    api = create_autospec(HfApi)
    api.return_value.create_repo.return_value.repo_id = "my-name/my-model"
    monkeypatch.setattr(hub, "HfApi", api)
    return {
        **{item.__name__: item for item in (gance_hf, pipeline, AutoModel, AutoProcessor)},
        "extract": extract,
        "model": AutoModel.from_pretrained("my-model"),
        "dataset": gance_hf.load_annotations(held_out).select_columns("text"),
        "texts": [record["text"] for record in held_out],
        "predictions": extract(held_out),
        "references": held_out,
        "test": held_out,
    }


def make_way(output):
    if Path(output).is_dir():
        shutil.rmtree(output)
    Path(output).unlink(missing_ok=True)


@pytest.mark.parametrize("name", BLOCKS)
def test_an_example_runs(name, workspace, gance, monkeypatch):
    language, code = BLOCKS[name]
    if language == "python":
        for output in re.findall(r'output_dir="(.+?)"', code):
            make_way(output)
        exec(code, workspace)
        assert all(Path(path).exists() for path in re.findall(r'(?:output_dir=|save\w*\()"(.+?)"', code))
        return
    for line in code.splitlines():
        piped, arguments = COMMAND.fullmatch(line.partition("  #")[0].strip()).groups()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((piped or "").encode())))
        outputs = re.findall(r"--output (\S+)", arguments)
        for output in outputs:
            make_way(output)
        printed = gance(*shlex.split(arguments))
        assert Path(outputs[0]).exists() if outputs else printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_is_complete(capsys):
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in gance_hf.__all__ if f"`{name}" not in reference] == []
    for command in re.findall(r"^gance (\w+)", reference, re.MULTILINE):
        with pytest.raises(SystemExit):
            cli.main([command, "--help"])
        options = set(re.findall(r"--[\w-]+", capsys.readouterr().out.partition("\n\n")[0]))
        usage = re.search(rf"^gance {command} .*?(?=^gance|^```)", reference, re.MULTILINE | re.DOTALL)[0]
        shared = re.findall(r"\b([A-Z]+)-OPTIONS", usage)
        usage += "".join(
            re.search(rf"^{name}-OPTIONS.*?(?=^\S)", reference, re.MULTILINE | re.DOTALL)[0] for name in shared
        )
        assert set(re.findall(r"--[\w-]+", usage)) == options
