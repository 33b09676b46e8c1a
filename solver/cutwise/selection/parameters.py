"""How much work a look at the queue does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SelectionParameters:
    pool: int = 50_000  # candidates; a graph with no more unlabelled nodes is held whole
    random_share: float = 0.1  # of the pool

    # The surrogate rates all nodes again after a share of the labels has changed, or at the latest
    # after so many changes. In a large graph it waits for one change to so many nodes.
    sweep_share: float = 0.02
    sweep_changes: int = 40
    sweep_nodes: int = 5_000
    training: int = 200  # nodes of each kind that the learner scores for the surrogate

    # What the learner scores of each kind of candidate: so many, and some for each node asked for.
    shortlist: int = 100
    shortlist_per_node: int = 3
    latest_changes: int = 200  # whose surroundings are candidates

    # A listed queue keeps a head up to date, so that a short list is the start of a longer one.
    # If the pool is whole, each change has so many nodes near it and old scores worked out again.
    head: int = 200
    nearby: int = 300
    oldest: int = 1_000

    # What a node's score loses for each node in the batch that is just like it.
    finding_price: float = 0.15
    learning_price: float = 3.0

    questions: int = 8  # whose scores are kept
    reweighing: float = 0.1  # a change in the weight of the user's model, after which none is
