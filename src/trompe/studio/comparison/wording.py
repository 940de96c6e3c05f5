"""The figures in words, the same in the terminal as on the page."""

from typing import Any

LABELS = {"short": "short far plane", "horizon": "with the horizon", "true": "true picture"}
COLUMNS = ("triangles", "frame ms", "mean px", "stray %", "worst px")


def cells(figures: dict[str, float]) -> list[str]:
    return [
        f"{figures['triangles']:,}",
        f"{figures['frame_ms']:,.1f}",
        f"{figures['mean_px']:,.2f}",
        f"{figures['stray_pct']:,.2f}",
        f"{figures['worst_px']:,.1f}",
    ]


def verdict(summary: dict[str, Any]) -> str:
    mean, stray = summary["mean_px"], summary["stray_pct"]
    if mean > summary["max_error"]:
        return f"Failed: the mean error is {mean:g} px, over the limit of {summary['max_error']:g}"
    if not summary["passed"]:
        return f"Failed: stray pixels are {stray:g}%, over the limit of {summary['max_stray']:g}"
    return f"Passed: the mean error is {mean:.2f} px, within the limit of {summary['max_error']:g}"


def in_words(summary: dict[str, Any]) -> str:
    rows = [["", *COLUMNS], *([label, *cells(summary[way])] for way, label in LABELS.items())]
    return "\n".join(
        [
            "{level}: far plane {distance:g}, {views} views at 1920x1080".format(**summary),
            f"drawn by {summary['renderer']}",
            "",
            *(f"  {row[0]:16}" + "".join(f"{cell:>12}" for cell in row[1:]) for row in rows),
            "",
            "The horizon adds {triangles_per_frame:,} triangles a frame, "
            "{times_fewer_triangles:.1f} times fewer than no far plane would.".format(**summary),
            verdict(summary) + ".",
            f"Report: {summary['report']}",
        ]
    )
