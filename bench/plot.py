#!/usr/bin/env python3
"""usage: bench/plot.py RESULTS.json PLOT.svg

Plots the sweep of `bench --json`: time against the changed fraction. Needs matplotlib.
"""

import json
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

SERIES = {
    "random `v[i] = x`": "random v[i] = x",
    "consecutive writes": "consecutive writes in a view",
}


def plot(results: list[dict[str, Any]], title: str, path: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mirrored"})
    figure, axes = plt.subplots(figsize=(7.5, 4.2), layout="constrained")
    for colour, (prefix, label) in zip(("C0", "C1"), SERIES.items()):
        rows = [r for r in results if r["part"] == "sweep" and r["work"].startswith(prefix)]
        if not rows:
            sys.exit("plot.py: the results have no sweep")
        fractions = [row["fraction"] for row in rows]
        for key, style, name in (("ours", "o-", "mirrored"), ("theirs", "--", "whole-array")):
            times = [row[key] / 1000 for row in rows]
            axes.loglog(fractions, times, style, color=colour, label=f"{name}, {label}")
    axes.set(xlabel="writes as a fraction of the elements", ylabel="ms", title=title)
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", fontsize="small")
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    run = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    plot(run["results"], f"Host writes to 1 GiB, then a sum ({run['machine']})", sys.argv[2])
