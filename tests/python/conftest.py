import json
from pathlib import Path

import pytest
from turnstate import Engine
from turnstate._native import Featurizer, tracker_files


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def engine():
    return Engine()


@pytest.fixture(scope="session")
def schema():
    return json.loads(tracker_files(None)["schema.json"])


@pytest.fixture(scope="session")
def featurizer(schema):
    return Featurizer(tracker_files(None)["tokenizer.json"].decode(), 128, json.dumps(schema))


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parents[1] / "fixtures/format-1"
