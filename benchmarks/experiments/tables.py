"""Turn saved results into a page's tables, each between a pair of comments there."""

import json
import re
from collections import defaultdict
from statistics import fmean, stdev

NOT_RUN = "not run"
BOTH, TRIPLES = ("entities", "relations_strict"), ("relations_strict",)


def read_results(folder):
    """Return the runs of each experiment."""
    results = defaultdict(list)
    for path in sorted(folder.glob("*.json")):
        experiment, *labels = path.stem.split(".")
        results[experiment].append(json.loads(path.read_bytes()) | {"experiment": experiment, "labels": labels})
    return dict(results)


def fill_page(page, tables):
    text = re.sub(
        r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}{tables[match[2]]}\n{match[3]}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    page.write_text(text, encoding="utf-8")


def table(header, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def scores_table(results, rows, tasks):
    lines = []
    for name, (experiment, paper) in rows.items():
        if runs := results.get(experiment):
            dev, test = (
                " / ".join(spread([r[split][task] for r in runs]) for task in tasks) for split in ("dev", "test")
            )
            lines.append([name, what_ran(runs), dev, test, paper])
        else:
            lines.append([name, NOT_RUN, "", "", paper])
    return table(["", "Runs", "Dev", "Test", "Published"], lines)


def spread(values, digits=1):
    return f"{fmean(values):.{digits}f}" + (f" ± {stdev(values):.{digits}f}" if len(values) > 1 else "")


def what_ran(runs):
    numbers = defaultdict(set)
    for label in (label for run in runs for label in run["labels"]):
        numbers[label[:4]].add(label[4:])
    return "; ".join(f"{kind}{'s' * (len(found) > 1)} {', '.join(sorted(found))}" for kind, found in numbers.items())


def runs_table(results, data_key="benchmark"):
    """One row for the runs that share data, backbone, epochs and hardware. `data_key` of a run names its data."""
    minutes = defaultdict(list)
    for run in (run for runs in results.values() for run in runs):
        settings = run["settings"]
        model = " + ".join(name.split("/")[-1] for name in [run["backbone"], *run["taggers"]])
        precision = "fp32" if settings["mixed_precision"] == "no" else settings["mixed_precision"]
        frozen = " (frozen)" * (settings["preset"] == "gance" and settings.get("freeze_backbone", True))
        key = (
            settings["preset"],
            run[data_key],
            model + frozen,
            settings["epochs"],
            f"{run['hardware']}, {precision}",
        )
        minutes[key].append(run["minutes"])
    rows = [[*key, f"{fmean(values):.0f}"] for key, values in sorted(minutes.items())]
    return table(["Preset", "Data", "Backbone and taggers", "Epochs", "Hardware", "Minutes a run"], rows)
