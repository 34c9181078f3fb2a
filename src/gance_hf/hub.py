"""Write a whole checkpoint (model, processor and card) to a folder or to the Hub."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi
from huggingface_hub.errors import HTTPError
from transformers import PreTrainedModel

from .errors import UsageError
from .model_card import model_card
from .processing_gance import GanceProcessor


def save_checkpoint(
    model: PreTrainedModel,
    processor: GanceProcessor,
    folder: str | os.PathLike[str],
    name: str | None = None,
    tags: Sequence[str] = (),
    **options: Any,
) -> None:
    """Save all that `pipeline` needs. `name` is what the card calls the model; `options` go to `save_pretrained`."""
    model.save_pretrained(folder, **options)
    processor.save_pretrained(folder)
    model_card(model, processor, name or Path(folder).resolve().name, tags).save(Path(folder) / "README.md")


def replace_checkpoint(model: PreTrainedModel, processor: GanceProcessor, folder: Path, **options: Any) -> None:
    """As `save_checkpoint`, but a failure to write leaves the checkpoint that `folder` held."""
    if options or not (folder / "config.json").exists():  # options can add to a folder, or publish it by its name
        save_checkpoint(model, processor, folder, **options)
    elif model.should_save_on_this_rank(is_main_process=True):
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            save_checkpoint(model, processor, scratch, folder.resolve().name)
            for made in [file for file in Path(scratch).rglob("*") if file.is_file()]:
                target = folder / made.relative_to(scratch)
                target.parent.mkdir(exist_ok=True)
                if target.exists():
                    shutil.copymode(target, made)
                made.replace(target)


def create_repository(repo_id: str, private: bool | None = None, token: str | bool | None = None) -> str:
    """Make sure that the repository exists, and return its full name."""
    try:
        return HfApi(token=token).create_repo(repo_id, private=private, exist_ok=True).repo_id
    except (HTTPError, ValueError) as error:
        raise UsageError(
            f"cannot publish to {repo_id}: {error}. Check the name, the network and `hf auth login`"
        ) from error


def push_checkpoint(
    model: PreTrainedModel,
    processor: GanceProcessor,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    tags: Sequence[str] | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    commit_message: str | None = None,
    commit_description: str | None = None,
) -> str:
    """Publish in one commit. Files are written afresh, so nothing else from the model's folder can go along."""
    repo_id = create_repository(repo_id, private, token)
    api = HfApi(token=token)
    if revision is not None and not create_pr and not revision.startswith("refs/pr/"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        save_checkpoint(model, processor, folder, repo_id, tags or ())
        commit = api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            revision=revision,
            create_pr=create_pr,
            commit_message=commit_message or "Upload model, processor and card",
            commit_description=commit_description,
        )
    return commit.commit_url
