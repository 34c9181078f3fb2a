import functools
import os
import tempfile

# Set before the libraries read them: tests use no network and no cache of the user's, and tiny models want one thread.
_HOME = tempfile.TemporaryDirectory()
os.environ.update(HF_HOME=_HOME.name, HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")
os.environ.pop("HF_HUB_ETAG_TIMEOUT", None)  # set for a slow mirror, it can overflow httpcore2's wait for a socket
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")  # set it to run the tests on a GPU

import pytest  # noqa: E402
import torch  # noqa: E402
import toy  # noqa: E402
from hypothesis import settings  # noqa: E402
from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer, pipeline  # noqa: E402

import gance_hf  # noqa: E402
from gance_hf.cli import main  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_unconfigure():
    _HOME.cleanup()


@pytest.fixture
def gance(capsys):
    def gance(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return gance


@pytest.fixture(scope="session")
def backbone_of(tmp_path_factory):
    return functools.cache(lambda family: toy.build_backbone(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def backbone(backbone_of):
    return backbone_of("roberta")


@pytest.fixture(scope="session")
def tagger(backbone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger")
    torch.manual_seed(0)
    AutoModelForTokenClassification.from_config(AutoConfig.from_pretrained(backbone, num_labels=5)).save_pretrained(
        folder
    )
    AutoTokenizer.from_pretrained(backbone).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def trained(backbone, tmp_path_factory):
    output = tmp_path_factory.mktemp("trained") / "model"
    return gance_hf.train(toy.corpus(200), toy.corpus(40, seed=1), output_dir=output, encoder=backbone, **toy.FAST)


@pytest.fixture(scope="session")
def checkpoint(trained):
    return str(trained.output_dir)


@pytest.fixture(scope="session")
def extract(checkpoint):
    return pipeline("joint-extraction", model=checkpoint, precision="fp32")
