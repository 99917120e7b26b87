import pytest

from kb import KnowledgeBase
from tests.cli.conftest import bugkb, filled, sample_db  # noqa: F401


@pytest.fixture
def base(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as opened:
        yield opened
