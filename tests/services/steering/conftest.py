import pytest
from fastapi.testclient import TestClient

from earmark.web.app import create_app


@pytest.fixture
def client(context):
    """Without the app's background work, so that each test says when steering takes its turn."""
    return TestClient(create_app(context))
