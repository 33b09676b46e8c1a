import pytest

from tests.library.learner.common import weighted


@pytest.fixture(scope="module", params=["unsigned", "signed", "attributed"])
def graph(request):
    return weighted(request.param)
