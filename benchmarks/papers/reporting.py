"""Turn the saved results into the tables of docs/papers.md, each between a pair of comments there."""

from statistics import fmean

from experiments.tables import BOTH, NOT_RUN, TRIPLES, fill_page, read_results, runs_table, scores_table, table

from .measuring import DISTANCES
from .plotting import plot_ablations, plot_distances, plot_weighting

# For each row: the experiment, and the paper's figures.
GANCE = {
    "CoNLL04, frozen BERT": ("gance", "90.32 / 73.59"),
    "CoNLL04, ELMo": ("gance-elmo", "90.32 / 73.59"),
    "CoNLL04, fine-tuned BERT, short run": ("gance-fine-tuned-short", ""),
    "CoNLL04, fine-tuned BERT": ("gance-fine-tuned", ""),
    "ADE, frozen BERT, short runs": ("gance-ade-short", "89.70 / 81.34"),
    "ADE, frozen BERT": ("gance-ade", "89.70 / 81.34"),
    "ADE, ELMo": ("gance-ade-elmo", "89.70 / 81.34"),
}
ABLATIONS = {
    "Whole model": ("gance", "90.32 / 73.59"),
    "No gate": ("gance-no-gate", "89.44 / 72.14"),
    "No token attention": ("gance-no-token-attention", "88.22 / 71.66"),
    "No fusion attention": ("gance-no-fusion-attention", "88.65 / 72.02"),
    "Neither attention": ("gance-no-attention", "86.32 / 70.11"),
    "Attention without residual": ("gance-no-residual", "90.32 / 73.59"),
}
WEIGHTING = {
    "Learnt, bounded": ("gance", ""),
    "Learnt, as printed": ("gance-unbounded-weights", "90.32 / 73.59"),
    "Equal": ("gance-equal-weights", "89.52 / 72.51"),
    "Dropout 0.1: learnt, bounded": ("gance-low-dropout", ""),
    "Dropout 0.1: learnt, as printed": ("gance-low-dropout-unbounded-weights", ""),
}
CASCADE = {
    "DuIE sample, bert-base-chinese, short run": ("cascade-duie-short", ""),
    "DuIE sample, bert-base-chinese": ("cascade-duie", ""),
    "WebNLG*, MiniLM, short run": ("cascade-webnlg-small-short", "CasRel, on BERT: 91.8"),
    "WebNLG*, MiniLM": ("cascade-webnlg-small", "CasRel, on BERT: 91.8"),
    "WebNLG*, BERT": ("cascade-webnlg", "CasRel: 91.8"),
}
CASCADE_VARIANTS = {
    "8 heads of 16": ("", "best"),
    "4 heads of 16": ("-4x16", "lower"),
    "2 heads of 16": ("-2x16", "0.47 to 1.67 lower"),
    "8 heads of 8": ("-8x8", "lower"),
    "8 heads of 4": ("-8x4", "2.86 lower"),
    "No dropout, no L2": ("-no-dropout-or-l2", "overfits"),
    "With Xception": ("-xception", "higher, on sentence similarity"),
}
BY_DISTANCE = {"Whole model": "gance", "Neither attention": "gance-no-attention"}


def write_report(folder, page):
    results = read_results(folder)
    distances = {name: by_distance(results[key]) for name, key in BY_DISTANCE.items() if key in results}
    family = "cascade-webnlg" if "cascade-webnlg-xception" in results else "cascade-webnlg-small-short"
    variants = {name: (family + suffix, paper) for name, (suffix, paper) in CASCADE_VARIANTS.items()}
    tables = {
        "gance": scores_table(results, GANCE, BOTH),
        "ablations": scores_table(results, ABLATIONS, BOTH),
        "weighting": scores_table(results, WEIGHTING, BOTH),
        "distances": table(
            ["Characters apart", *DISTANCES], [[name, *(f"{f1:.1f}" for f1 in row)] for name, row in distances.items()]
        ),
        "cascade": scores_table(results, CASCADE, TRIPLES),
        "cascade variants": scores_table(results, variants, TRIPLES),
        "time": time_table(results.get("cascade-nyt11-time", [])),
        "runs": runs_table(results),
    }
    fill_page(page, tables)

    images = page.parent / "images"
    ablations = {name: (results[key], paper) for name, (key, paper) in ABLATIONS.items() if key in results}
    weighting = {name: results[key][0]["evaluations"] for name, (key, _) in WEIGHTING.items() if key in results}
    for plot, name, rows in [
        (plot_ablations, "ablations", ablations),
        (plot_weighting, "weighting", weighting),
        (plot_distances, "distances", distances),
    ]:
        if rows:
            plot(rows, images / f"{name}.png")


def by_distance(runs):
    return [100 * fmean(run["distances"][name]["f1"] for run in runs) for name in DISTANCES]


def time_table(runs):
    rows = [[run["hardware"], run["precision"], run["milliseconds"]] for run in runs]
    header = ["Hardware", "Precision", "Milliseconds"]
    return table(header, [*(rows or [["Ours", "", NOT_RUN]]), ["The paper's GTX 1080 Ti", "", 1005]])
