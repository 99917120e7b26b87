import pytest

from kb import Bug, KnowledgeBase
from tests.runs.making import CHUNK, LEASE


@pytest.fixture
def base(tmp_path):
    """One fixed bug and one open one."""
    with KnowledgeBase(tmp_path / "bugs.db") as made:
        tracker = {"tracker": "bugs.example.com"}
        fixed = {"status": "CLOSED", "resolution": "ERRATA", "fixed_in": ["4.14.30"]}
        made.add(
            Bug(
                id="1",
                title="Restore fails on sparse volumes",
                description=f"Error: {CHUNK}",
                **tracker,
                **fixed,
            )
        )
        made.add(
            Bug(id="2", title="Members drop out", description=f"Error: {LEASE}", status="NEW", **tracker)
        )
        yield made
