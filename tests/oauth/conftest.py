import pytest

from tests.oauth.support import App


@pytest.fixture
def app(db):
    return App.registered()
