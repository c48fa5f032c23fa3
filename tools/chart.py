"""Draw docs/call-overhead.svg: python benchmarks/run.py calls --json | python tools/chart.py

Needs matplotlib.
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

sections = {section["title"]: section["rows"] for section in json.load(sys.stdin)["sections"]}
rows = sections["Adapted calls"]
series = {
    "tensorcompat": ("#1f6feb", [row["ours"] / row["bare"] for row in rows]),
    "Paddle's wrappers": ("#9aa0a6", [row["peers"]["Paddle"] / row["bare"] for row in rows]),
}

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "chart"})
figure, axes = plt.subplots(figsize=(7.5, 3.4), layout="constrained")
for offset, (label, (colour, ratios)) in zip((-0.2, 0.2), series.items(), strict=True):
    bars = axes.barh([n + offset for n in range(len(rows))], ratios, 0.4, color=colour, label=label)
    axes.bar_label(bars, fmt="%.1f", padding=3)
axes.set_yticks(range(len(rows)), [row["name"] for row in rows], family="monospace")
axes.set_xlabel("time of a call, as a multiple of the bare call (less is better)")
axes.invert_yaxis()
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False, loc="upper right")
figure.savefig(Path(__file__).parents[1] / "docs/call-overhead.svg", metadata={"Date": None})
