"""A replay as one HTML file that needs no server and no network."""

from html import escape

from cutwise.replay import Replay
from cutwise.results import Curve


def render_report(title: str, replay: Replay, curve: Curve) -> str:
    return (
        f"<!doctype html><meta charset=utf-8><title>{escape(title)}</title>"
        f"<p>{replay.report.mistakes} mistakes in {replay.report.rounds} rounds.</p>"
    )
