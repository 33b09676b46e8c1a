"""The request for a node's events."""

from cutwise_service.http.schemas.fields import Body, Count, Name, example


class History(Body):
    model_config = example(node="19")

    node: Name
    cursor: str | None = None
    """The `cursor` of the page before."""
    limit: Count | None = None
    """The most events to give."""
