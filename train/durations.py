"""Estimated times, in words."""


def duration(seconds: float) -> str:
    for unit, size in {"days": 86_400, "hours": 3_600, "minutes": 60}.items():
        if seconds >= 1.5 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"
