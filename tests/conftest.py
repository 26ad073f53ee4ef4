from collections.abc import Iterator

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """No test reads or writes the user's saved verdicts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EQCHECK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
