"""The guarantee against baselines, what its guard costs, and how much checks accept."""

from functools import cache
from unittest.mock import patch

import numpy as np

from benchmarks.common import heading, load, row, run_parts
from cutwise import Graph, Session
from cutwise.log.journal import MemoryJournal
from cutwise.replay import one_against_rest
from cutwise.session.checks import _surest_first

GRAPHS = ("polblogs", "citeseer", "cora", "twitch-engb", "pubmed", "facebook-pages")
CHECKS = (("facebook-pages", 2000, 0.05), ("github-developers", 1000, 0.1), ("pubmed", 1000, 0.1))
LABEL_SETS, SAMPLES = 5, 20


def baselines() -> None:
    heading(
        *("graph", "mistakes in 500", "best expert", "guarantee", "for the whole graph"),
        *("all rounds", "regret", "guarantee", "overruled"),
    )
    for name in (*GRAPHS, "github-developers"):
        graph, rows, classes = load(name)
        session = Session(graph, classes=classes, seed=0, solve="when-needed")
        played, early = session.play(rows[:500]), session.regret()
        played += session.play(rows[500:])
        late = session.regret().baselines
        expert = min(loss for name, loss in early.baselines.losses.items() if name != "learner")
        first = (early.mistakes, expert, early.baselines.guarantee, early.guarantee)
        figures = (*first, late.rounds, late.regret, late.guarantee)
        row(name, *(f"{x:,.0f}" for x in figures), sum(made.overruled for made in played))


def rare() -> None:
    """One class against the rest, thinned to a share of the rounds, in five random orders."""
    heading("graph", "share", "mistakes in 500", "the learner's", "guarantee", "the largest")
    for name in (*GRAPHS, "github-developers"):
        graph, rows, classes = load(name)
        rows, classes = one_against_rest(rows, min(classes, key=[x for _, x in rows].count))
        groups = [[each for each in rows if each[1] == label] for label in classes]
        for members in (10, 25):
            found = []
            for rng in map(np.random.default_rng, range(5)):
                sizes = zip(groups, (500 - members, members), strict=True)
                some = [x[i] for x, size in sizes for i in rng.choice(len(x), size, replace=False)]
                session = Session(graph, classes=classes, seed=0, solve="when-needed")
                session.play(some[i] for i in rng.permutation(500))
                outer = session.regret().baselines
                found.append((outer.expected_mistakes, outer.losses["learner"], outer.guarantee))
            figures = *np.mean(found, axis=0), np.max(found, axis=0)[2]
            row(name, f"{members / 500:.0%}", *(f"{x:.1f}" for x in figures))


def opponent() -> None:
    heading("moves", "expected mistakes", "regret", "guarantee", "guarantee for the whole graph")
    graph, rows, classes = load("polblogs")
    for moves in (0, 10):
        session = Session(graph, classes=classes, seed=0, solve="when-needed")
        for step, (node, _) in enumerate(rows, 1):
            if moves and step % (len(rows) // moves) == 0:
                session.move(session.graph.extend([(node, f"new {step}")]))
            chances = session.predict(node).probabilities
            session.reveal(node, min(chances, key=chances.get))
        report = session.regret()
        outer = report.baselines
        figures = (outer.expected_mistakes, outer.regret, outer.guarantee, report.guarantee)
        row(moves, *(f"{x:,.0f}" for x in figures))


def checks() -> None:
    heading("graph", "labels", "`error`", "accepted", "with hindsight", "nothing", "promise broken")
    for name, known, error in CHECKS:
        graph, rows, classes = load(name)
        truth, shares, best, broken = dict(rows), [], [], 0
        for draw in range(LABEL_SETS):
            order = np.random.default_rng(100 + draw).permutation(len(rows))
            session = Session(graph, classes=classes, seed=draw, solve="when-needed")
            session.reveal_many(rows[i] for i in order[:known])
            beliefs = sorted(session.scores(), key=lambda each: -max(each.probabilities.values()))
            wrong = np.cumsum([truth[each.node] != each.label for each in beliefs])
            best.append(np.flatnonzero(wrong <= error * np.arange(1, len(wrong) + 1)).max())
            # All samples are drawn first, and each is then labelled in a copy of the session.
            # No label comes in between, so the answers are ranked once.
            with patch("cutwise.session.checks._surest_first", cache(_surest_first)):
                drawn = [session.check(500, error) for _ in range(SAMPLES)]
            events, saved = list(session.events()), session.snapshot()
            for check in drawn:
                copy = Session.resume(session.requested, _journal(graph, events), saved)
                copy.reveal_many((node, truth[node]) for node in check.sample)
                taken = copy.accepted(check.id)
                errors = sum(truth[node] != label for node, label in taken.items())
                broken += errors > copy.checked(check.id).most_wrong
                shares.append(len(taken) / (len(beliefs) - len(check.sample)))
        means = (f"{x:.3f}" for x in (np.mean(shares), np.mean(best) / len(beliefs)))
        row(name, f"{known:,}", error, *means, shares.count(0), broken)


def _journal(graph: Graph, events: list) -> MemoryJournal:
    journal = MemoryJournal()
    journal.keep(graph)
    journal.append(events)
    return journal


if __name__ == "__main__":
    run_parts({each.__name__: each for each in (baselines, rare, opponent, checks)})
