"""The plots of docs/papers.md."""

from statistics import fmean

from matplotlib.figure import Figure

from .measuring import DISTANCES

RELATION_F1 = "Strict relation F1"


def plot_ablations(rows, path):
    ours = [fmean(run["test"]["relations_strict"] for run in runs) for runs, _ in rows.values()]
    published = [float(paper.split("/")[1]) for _, paper in rows.values()]
    _bars({"Ours": ours, "Published": published}, [name.replace(" ", "\n", 1) for name in rows], "", path)


def plot_distances(rows, path):
    _bars(rows, list(DISTANCES), "Characters between the entities' ends", path)


def plot_weighting(rows, path):
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    scores, weights = figure.subplots(1, 2)
    for name, evaluations in rows.items():
        updates = [row["update"] for row in evaluations]
        (line,) = scores.plot(updates, [100 * row["dev/relations_strict_f1"] for row in evaluations], label=name)
        if "train/entity_loss_weight" in evaluations[0]:
            for task, style in (("entity", "-"), ("relation", ":")):
                values = [row[f"train/{task}_loss_weight"] for row in evaluations]
                weights.semilogy(updates, values, style, color=line.get_color())
    scores.set(xlabel="Update", ylabel=f"{RELATION_F1}, dev")
    scores.legend(frameon=False, fontsize="small")
    weights.set(xlabel="Update", ylabel="Loss weight")
    weights.set_title("Solid: entities. Dotted: relations.", fontsize="small")
    _save(figure, path)


def _bars(series, groups, label, path):
    figure = Figure(figsize=(9, 3), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(series)
    for number, (name, values) in enumerate(series.items()):
        places = [group - 0.4 + (number + 0.5) * width for group in range(len(groups))]
        axes.bar_label(axes.bar(places, values, width, label=name), fmt="%.1f", fontsize="small")
    axes.set(xticks=range(len(groups)), xticklabels=groups, xlabel=label, ylabel=f"{RELATION_F1}, test", ylim=(0, 100))
    axes.legend(frameon=False, ncols=len(series))
    _save(figure, path)


def _save(figure, path):
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=90, metadata={"Software": None})
