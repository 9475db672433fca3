import pytest

from hallu import Workspace, progress
from hallu.store import logprobs, studies
from tests.generation import hosted


@pytest.fixture
def fake():
    with hosted.serving() as running:
        yield running


@pytest.fixture
def generate(empty, fake):
    """Twelve responses from the fake server, in batches of four."""

    def run(name="served", **options):
        plan = {"model": "m", "questions": ["One?", "Two?"], "samples": 6, "batch_size": 4}
        return Workspace().generate(name, **{"server": fake.url} | plan | options).responses()

    return run


@pytest.fixture
def warned():
    warnings = []
    with progress.listen(on_warning=warnings.append):
        yield warnings


@pytest.fixture
def stored_logprobs(db):
    def load(name):
        study = studies.get(db, name)
        with db.read() as tx:
            return logprobs.load(tx, study.id)

    return load
