"""A session's settings, and what `auto` and `cut_fraction` come to on a graph."""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, TypeAlias

from cutwise.errors import InvalidInput
from cutwise.graph import Graph, Where, checked_where, named_column, selected
from cutwise.graph.records import check_records
from cutwise.learner import Assumptions, Counts, Options, checked_classifier, learner_for
from cutwise.log.events import GraphSet
from cutwise.programs import SolverName, resolve_solver
from cutwise.schema.durations import Duration, duration_text
from cutwise.session.baseline import model_answers
from cutwise.session.costs import Costs, check_cost_columns, checked_costs
from cutwise.values import (
    Name,
    as_class,
    as_number,
    as_positive,
    as_size,
    as_text,
    check_choice,
    shown,
)

RuleName: TypeAlias = Literal["guarded", "minimax", "paper", "experts"]
SolveMode: TypeAlias = Literal["auto", "always", "when-needed"]

DEFAULT_CUT_FRACTION = 0.04
SMALLEST_SHARE = 1e-12
ALWAYS_SOLVE_UP_TO_EDGES = 20_000


@dataclass(frozen=True)
class Settings:
    """Checked settings. Make them with `Settings.of`."""

    classes: tuple[str, ...] = ("-1", "1")
    rule: RuleName = "guarded"
    K: float | None = None
    cut_fraction: float | None = None
    solver: SolverName = "auto"
    solve: SolveMode = "auto"
    tolerance: float = 1e-3
    seed: int = 0
    shares: dict[str, float] | None = None
    rare: str | bool | None = None
    model: Any = None
    where: Where | None = None
    baseline: str | None = None
    costs: Costs | None = None
    maturity: str | None = None
    window: str | None = None
    name: str | None = None

    @classmethod
    def of(cls, *, seed: int | None = None, **given: Any) -> Settings:
        """Check the keywords that a user gave `Session`, and draw a seed if there is none."""
        raw = cls(**given)
        check_choice(raw.rule, "rule", RuleName)
        check_choice(raw.solver, "solver", SolverName)
        check_choice(raw.solve, "solve", SolveMode)
        if raw.K is not None and raw.cut_fraction is not None:
            raise InvalidInput("Give `K` or `cut_fraction`, not both.", "K", "cut_fraction")
        cut = raw.cut_fraction
        if raw.K is None and cut is None:
            cut = DEFAULT_CUT_FRACTION
        if seed is None:
            seed = secrets.randbelow(2**53)  # a JSON number holds it exactly
        if not isinstance(seed, Integral) or not -(2**63) <= int(seed) < 2**64:
            raise InvalidInput(f"`seed` must be a 64-bit integer, not {shown(seed)}.", "seed")
        for name in ("baseline", "costs") if raw.rule != "guarded" else ():
            if getattr(raw, name) is not None:
                raise InvalidInput(
                    f"`{name}` needs the `rule` guarded, not {raw.rule}.", name, "rule"
                )
        classes = _checked_classes(raw.classes, raw.rule)
        return replace(
            raw,
            classes=classes,
            K=None if raw.K is None else as_size(raw.K, "K"),
            cut_fraction=None if cut is None else as_size(cut, "cut_fraction"),
            tolerance=as_positive(raw.tolerance, "tolerance"),
            seed=int(seed),
            shares=_checked_shares(raw.shares, classes),
            rare=_checked_rare(raw.rare, classes),
            model=None if raw.model is None else checked_classifier(raw.model),
            where=checked_where(raw.where),
            baseline=None if raw.baseline is None else as_text(raw.baseline, "`baseline`"),
            costs=checked_costs(raw.costs, classes),
            maturity=None if raw.maturity is None else duration_text(raw.maturity, "maturity"),
            window=None if raw.window is None else _checked_window(raw.window, raw.maturity),
        ).named(raw.name)

    def named(self, name: str | None) -> Settings:
        return replace(self, name=None if name is None else as_text(name, "`name`"))

    @property
    def comparator(self) -> Literal["laplacian", "experts"]:
        """What regret is measured against."""
        return "experts" if self.rule == "experts" or len(self.classes) > 2 else "laplacian"

    def stored(self) -> dict[str, Any]:
        """As JSON holds them: without `model`, which is a Python object."""
        return {name: value for name, value in vars(self).items() if name != "model"}

    def learner_options(self, checked: Mapping[int, float]) -> Options:
        """For resolved settings. The shares that a check has found stand in if none were given."""
        given = {self.classes.index(name): share for name, share in (self.shares or {}).items()}
        assumptions = Assumptions.of(self.classes, self.rare, given or checked)
        sliding = self.window is not None
        return Options(assumptions, self.where, self.model, self.maturity, self.baseline, sliding)

    def notes_on(self, labels: Iterable[str]) -> tuple[str, ...]:
        """A session's `notes` if these labels were its history."""
        counted = Counter(labels)
        counts = Counts.of_history([counted[name] for name in self.classes])
        return self.learner_options({}).assumptions.notes(counts, self.classes)

    def on(
        self,
        graph: Graph,
        number: int,
        time: float,
        slack: float = 0.0,
        experts: tuple[str, ...] = (),
        added_classes: tuple[str, ...] = (),
    ) -> GraphSet:
        """The event that puts a session with these settings on `graph`."""
        self.check(graph, added_classes)
        K, solver = self.budget_and_solver(graph)
        solve = self.solve
        if solve == "auto":
            small = graph.edges <= ALWAYS_SOLVE_UP_TO_EDGES
            solve = "always" if self.rule == "paper" or small else "when-needed"
        return GraphSet(
            number=number,
            time=time,
            graph=graph.id,
            K=K,
            solver=solver,
            solve=solve,
            slack=slack,
            experts=experts or learner_for(graph).EXPERTS,
            added_classes=added_classes,
        )

    def check(self, graph: Graph, added_classes: tuple[str, ...] = ()) -> None:
        """Refuse a graph that does not suit the rule, the durations, or a setting's attributes."""
        schema = graph.attributes.schema
        if schema.records:
            check_records(graph)
            if self.rule != "guarded":
                raise InvalidInput(
                    f"A table of records needs the `rule` guarded. The answers of {self.rule} "
                    "depend on the number of nodes, and so on which rows are sent together.",
                    "rule",
                )
        if self.maturity is not None:
            if not schema.records:
                raise InvalidInput("`maturity` is for a session on a table of records.", "maturity")
            Duration.of(self.maturity, "maturity").among(schema.time.kind == "date")
        if self.window is not None and schema.time.kind:
            Duration.of(self.window, "window").among(schema.time.kind == "date")
        selected(graph, self.where)
        check_cost_columns(graph, self.costs)
        if name := self.baseline:
            model_answers(named_column(graph, name, "baseline"), name, self.classes, added_classes)

    def budget_and_solver(self, graph: Graph) -> tuple[float, Literal["cvxpy", "native"]]:
        K = self.K
        if K is None:
            K = as_number(
                4 * (self.cut_fraction or 0.0) * graph.total_weight,
                "K, four times `cut_fraction` times the total weight,",
                option="cut_fraction",
            )
        published = self.rule == "paper" and self.solver == "auto"
        return K, resolve_solver(graph, "cvxpy" if published else self.solver)

    def resolved(self, setup: GraphSet) -> Settings:
        """These settings with K filled in, the added classes, and no `auto` left."""
        classes, shares = (*self.classes, *setup.added_classes), self.shares
        if shares and len(shares) == len(self.classes) < len(classes):
            # They would leave a new class nothing, so it comes out of the commonest one's share.
            commonest = max(shares, key=shares.__getitem__)
            shares = {name: share for name, share in shares.items() if name != commonest}
        return replace(
            self, classes=classes, shares=shares, K=setup.K, solver=setup.solver, solve=setup.solve
        )


def _checked_classes(classes: Iterable[Name], rule: RuleName) -> tuple[str, ...]:
    # A set has no order, and the order says which class is positive and which wins a tie.
    if isinstance(classes, str | set | frozenset) or not isinstance(classes, Iterable):
        raise InvalidInput(
            f"`classes` must be a list of class names, not {shown(classes)}.", "classes"
        )
    names = tuple(as_class(name) for name in classes)
    if len(names) < 2 or len(set(names)) < len(names):
        raise InvalidInput(
            f"`classes` must be two or more different names, not {shown(names)}.", "classes"
        )
    if rule in ("paper", "minimax") and len(names) > 2:
        raise InvalidInput(
            f"The rule {rule} takes exactly two classes, not {len(names)}. "
            "Use the rule guarded, or play one class against the rest."
        )
    return names


def _checked_window(window: Any, maturity: Any) -> str:
    if not (length := Duration.of(window, "window").length):
        raise InvalidInput("`window` must be above 0. Leave it out to keep everything.", "window")
    if maturity is not None and Duration.of(maturity, "maturity").length >= length:
        raise InvalidInput(
            "`window` must be longer than `maturity`, or records would leave before they mature.",
            "window",
            "maturity",
        )
    return duration_text(window, "window")


def _checked_rare(rare: Any, classes: tuple[str, ...]) -> str | bool | None:
    if rare is None or rare is False:
        return rare
    if not isinstance(rare, list | tuple | set | dict) and as_class(rare) in classes:
        return as_class(rare)
    known = ", ".join(map(shown, classes))
    raise InvalidInput(
        f"`rare` must be one of the classes {known}, or false if the labels are a random sample, "
        f"not {shown(rare)}.",
        "rare",
    )


def _checked_shares(
    shares: Mapping[Any, float] | None, classes: tuple[str, ...]
) -> dict[str, float] | None:
    def refusal(words: str) -> InvalidInput:
        return InvalidInput(f"`shares` {words}", "shares")

    if shares is None:
        return None
    if not hasattr(shares, "items"):
        raise refusal(f'maps classes to numbers, such as {{"fraud": 0.02}}, not {shown(shares)}.')
    given: dict[str, float] = {}
    for key, share in shares.items():
        name = as_class(key)
        if name not in classes or name in given:
            known = ", ".join(map(shown, classes))
            raise refusal(f"names {shown(name)}, but takes each of {known} at most once.")
        given[name] = as_number(share, f"The share of {shown(name)}")
        if not SMALLEST_SHARE <= given[name] < 1:
            raise refusal(f"are above 0 and below 1, not {shown(share)}. For 2%, give 0.02.")
    total = sum(given.values())
    if len(given) == len(classes) and abs(total - 1) > 0.02:
        raise refusal(f"of all classes must add up to 1, not {total:g}.")
    if len(given) < len(classes) and total > 1 - SMALLEST_SHARE:
        raise refusal(f"add up to {total:g}, which leaves nothing for the other classes.")
    return {name: given[name] for name in classes if name in given} or None
