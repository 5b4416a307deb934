"""These tests need no cluster. Run them as `e2e/isolated pytest e2e/stores`."""

import pytest


@pytest.fixture(autouse=True)
def no_application_left() -> None:
    """Stands in for the fixture that cleans a cluster."""
