"""Predicting and labelling."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cutwise.arrays import Floats
from cutwise.log.events import Predicted
from cutwise.log.state import NONE
from cutwise.readers.frames import label_rows
from cutwise.rules.base import Votes
from cutwise.session import decide, runs, views
from cutwise.session.core import Core
from cutwise.session.results import LabelCounts, Outcome, Prediction
from cutwise.session.rows import Rows, checked_batch, checked_rounds
from cutwise.values import LabelRows, Name, is_table

BLOCK = 512  # rounds that the learner takes in one call
_REPLACE = "Set `replace` to correct it."
_LOOK_AGAIN = "It has changed since you saw it: look again."


class Rounds(Core):
    """The commands that predict nodes and change labels."""

    def predict(self, node: Name, programs: bool = False, peek: bool = False) -> Prediction:
        """Answer for an unlabelled node; until a label changes, always with the same answer.

        `programs` solves the pair even if the rule has no need of it. `peek` records nothing.
        """
        return self.predict_many([node], programs, peek)[0]

    def predict_many(
        self, nodes: Iterable[Name], programs: bool = False, peek: bool = False
    ) -> list[Prediction]:
        """Predict each node, all or nothing."""
        with self._turn():
            state = self._state
            indices = [decide.unlabelled(state, node) for node in decide.listed(nodes)]
            programs = programs and len(state.classes) == 2
            current, new = self._decide_predictions(indices, programs)
            extra = {
                node: self._game.playouts.pair(state, node)
                for node, event in current.items()
                if programs and not event.programs
            }
            if not peek:
                self._commit(new)
            calibrated = self._predictions_calibrated()
            return [
                views.prediction(state, current[i], calibrated, extra.get(i), peek) for i in indices
            ]

    def reveal(
        self,
        node: Name,
        label: Name,
        replace: bool = False,
        prediction: int | None = None,
        *,
        reviewer: str | None = None,
        replaces: Name | None = None,
        force: bool = False,
    ) -> Outcome:
        """Give a node's true label. It scores `prediction`, by default the node's latest.

        `replace` corrects whatever label the node has, and `replaces` only the one that it names.
        A `reviewer` is refused a node that another holds, unless `force`.
        """
        with self._turn():
            state, reviewer = self._state, decide.reviewer_name(reviewer)
            index, number = state.graph.index(node), decide.class_number(state, label)
            known = state.labels[index]
            if replaces is not None and known != number:
                decide.check_label(state, index, replaces, _LOOK_AGAIN)
            if known == NONE:
                name, now = state.graph.nodes[index], self.clock()
                if reviewer is not None and not force:
                    decide.check_free(state, [name], reviewer, now)
                new = [name], [number], decide.answered(state, self.journal, name, prediction)
                self._commit(
                    decide.new_labels(state, self._game, *new, state.length, now, 1, reviewer)
                )
            elif known != number:
                if not replace and replaces is None:
                    decide.check_label(state, index, label, _REPLACE)
                self._correct(index, number, reviewer)
            return views.outcome(state, index, changed=known != number)

    def reveal_many(
        self,
        labels: LabelRows,
        replace: bool = False,
        *,
        reviewer: str | None = None,
        force: bool = False,
        **columns: str,
    ) -> LabelCounts:
        """Give `(node, label)` rows, a mapping or a table, all or nothing, in any order.

        A missing label is passed over. `node` and `label` may name a table's columns.
        """
        with self._turn():
            state, now, reviewer = self._state, self.clock(), decide.reviewer_name(reviewer)
            rows = checked_batch(state, self._label_rows(labels, columns))
            known = np.asarray(state.labels)[rows.nodes]
            new = rows.take(np.flatnonzero(known == NONE)) if (known != NONE).any() else rows
            differs = (known != NONE) & (known != rows.labels)
            other = np.column_stack([rows.nodes, rows.labels])[differs].tolist()
            if other and not replace:
                decide.check_label(state, other[0][0], state.classes[other[0][1]], _REPLACE)
            if not force:
                decide.check_free(state, new.names, reviewer, now)
            batch, given = len(new.names) + len(other), (new.names, new.labels.tolist())
            added = decide.new_labels(
                state, self._game, *given, state.pending, state.length, now, batch, reviewer
            )
            corrected = [
                decide.correction(state, self.journal, node, label, number, now, batch, reviewer)
                for number, (node, label) in enumerate(other, state.length + len(added))
            ]
            self._commit([*added, *corrected])
            scored = sum(event.prediction is not None for event in added)
            return LabelCounts(len(added), scored, len(other), len(known) - batch)

    def play(
        self, rows: LabelRows, *, reviewer: str | None = None, force: bool = False, **columns: str
    ) -> list[Predicted]:
        """`predict` and then `reveal` each `(node, label)` row, faster. Gives the predictions.

        Each round counts on its own: those before a failed solve stay.
        """
        with self._turn():
            rows = self._label_rows(rows, columns)
            rounds, played = checked_rounds(self._state, rows), list[Predicted]()
            reviewer = decide.reviewer_name(reviewer)
            if not force:
                decide.check_free(self._state, rounds.names, reviewer, self.clock())
            self._torn = True  # while the learner is ahead of the log
            for block in self._blocks(rounds):
                played += self._play_block(block, reviewer)
                self._note_changes(block.nodes)
                self._pass_on_shares()
            self._torn = False
            return played

    def withdraw(
        self, node: Name, label: Name | None = None, *, reviewer: str | None = None
    ) -> Outcome:
        """Take a label back. Its round no longer counts, and the node can be predicted again.

        With `label`, one that has since been corrected to another is left alone.
        """
        with self._turn():
            index, reviewer = self._state.graph.index(node), decide.reviewer_name(reviewer)
            if known := self._state.labels[index] != NONE:
                if label is not None:
                    way_out = "Leave `label` out to withdraw it all the same."
                    decide.check_label(self._state, index, label, way_out)
                self._correct(index, NONE, reviewer)
            return views.outcome(self._state, index, changed=known)

    def _label_rows(self, labels: LabelRows, columns: dict[str, str]) -> LabelRows:
        # Only a table's ids are looked up there, so nothing else waits for a graph to be built.
        return label_rows(labels, self.graph if is_table(labels) else self.live.stored, **columns)

    def _blocks(self, rounds: Rows) -> Iterator[Rows]:
        """A block ends with any verdict for a check, as that may change the shares."""
        sampled, start, size = self._state.samples.holding, 0, len(rounds.names)
        verdicts = (stop for stop, name in enumerate(rounds.names, 1) if name in sampled)
        stops = {*range(BLOCK, size, BLOCK), size, *(verdicts if sampled else ())}
        for stop in sorted(stops - {0}):
            yield rounds.between(start, stop)
            start = stop

    def _play_block(self, rows: Rows, reviewer: str | None) -> list[Predicted]:
        """The learner never depends on the rule, so it goes first, and the rule follows it."""
        state, game, version = self._state, self._game, self._learner.VERSION
        picked = set(map(state.graph.index, filter(state.is_pick, state.leases)))
        probabilities, votes = self._learner.play(rows.nodes.tolist(), rows.labels.tolist(), picked)
        rounds, played = runs.Advised(rows, probabilities, self._seated(votes)), list[Predicted]()
        while (start := len(played)) < len(rows.names):
            if (length := runs.length(state, game, rounds, start)) >= runs.SHORTEST:
                some = rounds.between(start, start + length)
                decided = runs.decide(state, game, some, version, self.clock(), reviewer)
                self.journal.append(decided.events)
                state.apply_run(decided.run, decided.labels[-1])
                played += decided.predictions
            else:
                stop = min(start + runs.SHORTEST, len(rows.names))
                played += [self._play_round(rounds, at, reviewer) for at in range(start, stop)]
        return played

    def _play_round(self, rounds: runs.Advised, at: int, reviewer: str | None) -> Predicted:
        state, game, now, version = self._state, self._game, self.clock(), self._learner.VERSION
        (names, nodes, labels), new = rounds.rows, []
        if not (made := state.fresh_prediction(node := int(nodes[at]))):
            said = self._as_lists(rounds.probabilities[at], rounds.votes[at])
            new = decide.predictions(state, game, lambda _: said, version, [node], False, now)
            made = new[0]
        given = [names[at]], [int(labels[at])], {names[at]: made}
        labelled = decide.new_labels(state, game, *given, state.length + len(new), now, 1, reviewer)
        self._commit([*new, *labelled], learned=True)
        return made

    def _predictions_calibrated(self) -> bool:
        """Under the other rules, a prediction's `probabilities` are its strategy, and no belief."""
        return self.requested.rule == "guarded" and self._calibrated()

    def _advice(self, node: int) -> tuple[list[float], Votes, list[float] | None]:
        probabilities, votes = self._learner.assess(node)
        return self._as_lists(probabilities, self._seated(votes))

    def _as_lists(
        self, probabilities: Floats, votes: Floats
    ) -> tuple[list[float], Votes, list[float] | None]:
        rows = votes.tolist()
        alone = rows.pop() if len(rows) > len(self._state.setup.experts) else []
        return probabilities.tolist(), rows, alone if any(alone) else None

    def _seated(self, votes: Floats) -> Floats:
        """From the learner's votes [..., expert, class], those of the experts that the log names,
        and then any on attributes alone. An expert that the learner lacks votes evenly."""
        named, offered, size = self._state.setup.experts, self._learner.EXPERTS, votes.shape[-2]
        if named == offered:
            return votes
        even = np.full_like(votes[..., :1, :], 1 / len(self._state.classes))
        rows = [offered.index(name) if name in offered else size for name in named]
        return np.concatenate([votes, even], axis=-2)[..., [*rows, *range(len(offered), size)], :]

    def _decide_predictions(
        self, nodes: Sequence[int], programs: bool
    ) -> tuple[dict[int, Predicted], list[Predicted]]:
        """Each node's prediction for the labels as they are, and those of them that are new."""
        current, missing = {}, []
        for node in dict.fromkeys(nodes):
            if made := self._state.fresh_prediction(node):
                current[node] = made
            else:
                missing.append(node)
        if not missing:
            return current, []
        version, now = self._learner.VERSION, self.clock()
        new = decide.predictions(
            self._state, self._game, self._advice, version, missing, programs, now
        )
        current.update(zip(missing, new, strict=True))
        return current, new

    def _correct(self, node: int, label: int, reviewer: str | None) -> None:
        state, now = self._state, self.clock()
        self._commit(
            [decide.correction(state, self.journal, node, label, state.length, now, 1, reviewer)]
        )
