"""What solving only when needed saves, and what it costs, with two classes."""

from benchmarks.common import heading, load, play, row


def main() -> None:
    heading("graph", "solve", "rounds", "solves", "accuracy", "regret", "guarantee", "eig")
    for name in ("polblogs", "cora", "pubmed"):
        data = load(name, positive=True)
        for solve in ("when-needed", "always")[: 1 if name == "pubmed" else 2]:
            result = play(*data, solve=solve)
            report = result.report
            bounds = (report.regret, report.guarantee, report.eigenvalue_bound)
            row(
                *(name, solve, f"{report.rounds:,}", f"{report.solves:,}"),
                f"{result.evaluation.accuracy:.4f}",
                *(f"{x:,.0f}" for x in bounds),
            )


if __name__ == "__main__":
    main()
