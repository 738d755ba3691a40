"""The embedded tracker's schema and extractor, which the other recipes prepare their data with."""

from turnstate._native import Featurizer, tracker_files


def default_schema() -> str:
    return tracker_files(None)["schema.json"].decode()


def extractor(schema: str) -> Featurizer:
    return Featurizer(tracker_files(None)["tokenizer.json"].decode(), 0, schema)
