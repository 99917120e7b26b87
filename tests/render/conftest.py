from tests.agent.conftest import base, bugkb, filled, sample_db  # noqa: F401 (fixtures)
