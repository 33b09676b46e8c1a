"""How many threads are worth starting."""


def cores() -> int:
    """Those that the process may use, in a container too."""
    from joblib import cpu_count

    return int(cpu_count())
