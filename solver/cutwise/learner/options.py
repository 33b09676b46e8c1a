"""What a learner is told beside its graph and its classes."""

from dataclasses import dataclass, field
from typing import Any

from cutwise.graph import Where
from cutwise.learner.calibration.sampling import Assumptions
from cutwise.learner.parameters import CalibrationParameters, TrainingParameters
from cutwise.learner.stores import FitStore, RecentFits


@dataclass(frozen=True)
class Options:
    assumptions: Assumptions = field(default_factory=Assumptions)
    where: Where | None = None  # the nodes that the assumptions speak of
    model: Any = None  # a scikit-learn classifier, to be fitted beside ours
    maturity: str | None = None  # for records
    baseline: str | None = None  # the attribute with the answers of the user's model
    sliding: bool = False  # whether old edges leave by a window, whose folds renew the learner
    store: FitStore = field(default_factory=RecentFits, compare=False)
    training: TrainingParameters = field(default_factory=TrainingParameters)
    calibration: CalibrationParameters = field(default_factory=CalibrationParameters)
