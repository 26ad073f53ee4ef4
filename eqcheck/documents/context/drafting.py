"""The first draft of a side file."""

from eqcheck.documents.model import Document


def draft(document: Document) -> str:
    raise NotImplementedError
