"""One service for all the tests that leave it as it was."""

import pytest

import ecbatch
from benchmarks.servers import token_of
from support.service import EVERYTHING, running

TOKENS = {
    "all": EVERYTHING,
    "verifier": {"p256": ["verify"]},
    "nothing": {},
    "meters": {
        "allow": {"sign_master": ["sign_keys"], "encrypt_master": ["exchange_keys"]},
        "identity_prefix": "meter/",
    },
}


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with running(tmp_path_factory.mktemp("service"), TOKENS) as service:
        yield service
        assert service.events("failure") == []


@pytest.fixture
def client(service):
    with ecbatch.connect(service.url, token_of("all")) as client:
        yield client
