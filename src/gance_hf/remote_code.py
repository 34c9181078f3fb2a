"""Let a checkpoint load with `trust_remote_code=True`, through a stub that only imports the installed package."""

from pathlib import Path

_MODULE = "gance_stub"

NO_FOREIGN_CODE = {"trust_remote_code": False}
"""Left unsaid, transformers asks on standard input, where a text that reads "Yes" would consent."""

MODEL_AUTO_MAP = {"AutoConfig": f"{_MODULE}.GanceConfig", "AutoModel": f"{_MODULE}.GanceForJointExtraction"}
PROCESSOR_AUTO_MAP = {"AutoProcessor": f"{_MODULE}.GanceProcessor"}


def write_stub(folder: Path) -> None:
    source = "from gance_hf import GanceConfig, GanceForJointExtraction, GanceProcessor\n"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{_MODULE}.py").write_text(source, encoding="utf-8")


class NeverCopied:
    """Keeps transformers from copying a class's source into the next save once it was loaded through the stub."""

    @classmethod
    def register_for_auto_class(cls, auto_class: object = None) -> None:
        pass
