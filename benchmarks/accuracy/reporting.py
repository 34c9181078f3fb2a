"""The tables of docs/results.md."""

from experiments.tables import BOTH, NOT_RUN, fill_page, read_results, runs_table, spread, table, what_ran

from .protocol import LEARNING_CURVE

# For each row: the experiment, the key of its scores, and published relation F1.
BENCHMARKS = {
    "CoNLL04": ("conll04", "test", "SpERT 71.5 (trained on dev too), GANCE 73.59"),
    "CoNLL04, MiniLM-L6": ("conll04-small", "test", ""),
    "CoNLL04, RoBERTa-large": ("conll04-large", "test", "ReLiK-Large 78.1"),
    "CoNLL04, RoBERTa-large, 5 epochs of 12": ("conll04-large-short", "test", ""),
    "ADE, test as macro F1": ("ade", "test, macro", "SpERT 78.84, PFN 80.0, GANCE 81.34"),
    "ADE, likewise, MiniLM-L6": ("ade-small", "test, macro", ""),
    "SciERC": ("scierc", "test", "PFN 38.4, on SciBERT"),
    "WebNLG, whole spans": ("webnlg", "test", "TPLinker 86.7, OneRel 91.0, IPED 93.3"),
    "WebNLG, whole spans, 5 epochs of 12": ("webnlg-short", "test", ""),
    "WebNLG, whole spans, MiniLM-L6": ("webnlg-small", "test", ""),
}
CURVE = {**{str(size): f"conll04-{size}" for size in LEARNING_CURVE}, "922": "conll04"}
ORDINARY = {"Only sentences with relations": "conll04", "Also sentences without": "conll04-ordinary"}
PROSE = {
    "As published": "test",
    "As prose, a sentence's final full stop ignored": "as prose, a final full stop ignored",
    "As prose, by character": "as prose, by character",
}


def write_report(folder, page):
    results = read_results(folder)

    def row(name, experiment, *keys):
        if runs := results.get(experiment):
            return [name, what_ran(runs), *(cell(runs, key) for key in keys)]
        return [name, NOT_RUN, *[""] * len(keys)]

    tables = {
        "benchmarks": table(
            ["", "Runs", "Dev", "Test", "Calibration error", "Published relation F1"],
            [[*row(name, key, "dev", test, "calibration error"), by] for name, (key, test, by) in BENCHMARKS.items()],
        ),
        "curve": table(
            ["Training sentences", "Runs", "Test", "Calibration error"],
            [row(name, key, "test", "calibration error") for name, key in CURVE.items()],
        ),
        "ordinary": table(
            ["Trained on", "Runs", "False relations in 100 sentences", "Test", "Test with ordinary text"],
            [row(name, key, "false relations", "test", "with ordinary text") for name, key in ORDINARY.items()],
        ),
        "prose": table(["", "Runs", "Test"], [row(name, "conll04", key) for name, key in PROSE.items()]),
        # Several experiments train on more or less of one benchmark, so each goes by its own name.
        "runs": runs_table(results, "experiment"),
    }
    fill_page(page, tables)


def cell(runs, key):
    values = [run[key] for run in runs]
    if isinstance(values[0], dict):
        return " / ".join(spread([scores[task] for scores in values]) for task in BOTH)
    return spread(values, 3 if key == "calibration error" else 1)
