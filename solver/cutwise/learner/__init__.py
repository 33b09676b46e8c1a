"""Class probabilities from the known labels. docs/internals/learner.md has the method.

`Learner` takes the labels. `features` turns them and the graph into numbers, `models` turns those
into a ranking, `training` decides when the models learn, and `calibration` sets the level.
"""

from cutwise.learner.calibration.names import usual_first
from cutwise.learner.calibration.sampling import Assumptions
from cutwise.learner.choice import AnyLearner, learner_for
from cutwise.learner.context import Context, learning_ranks, paying_rows
from cutwise.learner.deferred import DeferredFits, Job, Step
from cutwise.learner.features.walks.influence import Influence
from cutwise.learner.labels import Counts, Source
from cutwise.learner.learner import Learner
from cutwise.learner.models.attribution import Weight
from cutwise.learner.models.user import checked_classifier
from cutwise.learner.options import Options
from cutwise.learner.parallel import blocks
from cutwise.learner.records.learner import RecordLearner
from cutwise.learner.stores import FitStore, RecentFits

__all__ = [
    "AnyLearner",
    "Assumptions",
    "Context",
    "Counts",
    "DeferredFits",
    "FitStore",
    "Influence",
    "Job",
    "Learner",
    "Options",
    "RecentFits",
    "RecordLearner",
    "Source",
    "Step",
    "Weight",
    "blocks",
    "checked_classifier",
    "learner_for",
    "learning_ranks",
    "paying_rows",
    "usual_first",
]
