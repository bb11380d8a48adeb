import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.service")

from tests.service import Service  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One service for all tests, so each gives its corpora and models names of its own."""
    with Service(tmp_path_factory.mktemp("service")) as running:
        yield running
