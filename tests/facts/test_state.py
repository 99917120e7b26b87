import pytest

from ingest.state import is_closed, state_of


@pytest.mark.parametrize(
    ("status", "resolution", "state", "closed"),
    [
        (None, None, "unknown", False),
        ("Patch Available", "Unresolved", "open", False),
        ("ON_QA", None, "fixed", False),
        ("VERIFIED", None, "fixed", True),
        ("Closed", None, "unknown", True),
        ("Closed", "Done-Errata", "fixed", True),
        ("Resolved", "Implemented", "fixed", True),
        ("CLOSED", "Dupe", "duplicate", True),
        ("CLOSED", "Won't Do", "declined", True),
    ],
)
def test_every_tracker_has_the_same_states(status, resolution, state, closed):
    assert (state_of(status, resolution), is_closed(status, resolution)) == (state, closed)
