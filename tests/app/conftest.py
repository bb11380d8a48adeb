import pytest

from tests.service import Service, eventually


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A service with a model of every kind. Tests leave the demo's own corpora and models as they are."""
    with Service(tmp_path_factory.mktemp("demo"), demo=True) as running:
        eventually(
            lambda: running.process.poll() is not None or "The whole demo is ready." in running.log.read_text(), 1800
        )
        assert running.process.poll() is None and "was not made" not in running.log.read_text(), running.log.read_text()
        yield running
