"""Draw F1 against answers, beside Datumaro's merge. Runs in the peers' Python: CURVES.json PLOT.png."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

OURS, THEIRS = "#1f62c4", "#6b7280"

sets = json.loads(Path(sys.argv[1]).read_text())
plt.rcParams.update({"font.size": 10.5, "axes.spines.top": False, "axes.spines.right": False})
figure, panels = plt.subplots(1, len(sets), figsize=(11, 3.2), layout="constrained")
for panel, (name, teams) in zip(panels, sets.items(), strict=True):
    answers, f1, *_ = zip(*teams["all raters"]["points"], strict=True)
    panel.plot(answers, f1, "o-", color=OURS, markersize=3.5, label="council, then finish")
    merged = teams["all raters"]["datumaro"]
    panel.axhline(
        merged, color=THEIRS, linestyle="--", label="Datumaro's merge, at its best settings"
    )
    panel.set(title=name, xlabel="Questions answered")
    panel.margins(y=0.12)
    panel.locator_params(nbins=5)
    panel.grid(axis="y", color="#e5e7eb")
panels[0].set_ylabel("F1 against the reference, on all images")
handles, labels = panels[0].get_legend_handles_labels()
figure.legend(handles, labels, loc="outside upper center", ncols=2, frameon=False)
figure.savefig(sys.argv[2], dpi=130)
