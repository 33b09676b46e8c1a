"""The constants of the learner for records."""

from dataclasses import dataclass

from cutwise.learner.models.boosting import Growth

DAY = 86_400.0


@dataclass(frozen=True)
class RecordParameters:
    # Features
    activity_days: tuple[float, ...] = (1 / 144, 0.25, 2.0, 16.0)  # half-lives of the counts
    label_delays: tuple[float, ...] = (0.1, 0.5, 3.0)  # half-lives of the labels, in usual delays
    days_in_span: float = 100.0  # where times are plain numbers, which have no day
    paired_links: int = 4  # the finest ones
    amounts: int = 2  # columns of numbers that each entity keeps a mean of
    counted_classes: int = 3  # beside the usual one
    vector_width: int = 64

    # Fits
    growth: float = 0.15  # of a class's labels, at which the next fit is due
    least_step: int = 8  # labels
    complete: float = 0.9  # of the usual share of labelled records, in a period that counts in full
    class_rows: int = 80_000  # at most, in one fit
    entity_rows: int = 8  # an entity's first records, which all serve as its examples
    l2: float = 5.0
    boosted_rows: int = 40_000  # of a class, for each of the two boosted models
    drift: float = 0.3  # the rank correlation with time that a feature has in the steady one
    steady_part: float = 0.6  # of the rounds
    rounds: int = 100
    boosting_length: float = 10.0  # the rounds times the learning rate
    depth: int = 10
    leaves: int = 31  # at most
    leaf_nats: float = 12.0  # of information, divided by the square of the leaves
    feature_share: float = 0.25
    first_rows: int = 10_000  # of a class, for the first stage
    first_rounds: int = 30
    first_length: float = 6.0
    first_leaves: int = 8
    forest_members: int = 2000  # up to so many, a forest has a say, which is at most a half
    forest_rows: int = 8000  # of the usual class
    forest_trees: int = 60
    few_members: float = 5.0  # with so many, trees and the neighbours' labels have an equal say

    def growth_of_trees(self, leaves: int, leaf_rows: int) -> Growth:
        return Growth(leaves, self.depth, leaf_rows, self.l2, self.feature_share)


RECORDS = RecordParameters()
