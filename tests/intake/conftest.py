from tests.store.conftest import base, load  # noqa: F401 (fixtures)
