"""What each kind of finding means, and what to do about it. The report keeps this order."""

MIN_TYPE_EXAMPLES = 20

ADVICE = {
    "cannot_train": (
        "Training would not start",
        "Check that the right files and --format were given, and that they are annotated in the same way.",
    ),
    "no_relations": (
        "There are no relations",
        "The model will find only entities. If there should be relations, check that the export includes them.",
    ),
    "no_negatives": (
        "Nearly every sentence has a relation",
        "A model trained on this invents relations in ordinary text, and a test set of the same kind will not show it. "
        "Add sentences whose entities are unrelated, and some without entities, about as often as they occur in use.",
    ),
    "label_variants": (
        "Labels that differ only in case or separators",
        "They are learnt and scored as different types. Spell each in one way.",
    ),
    "rare_types": (
        f"Types too rare to learn (under {MIN_TYPE_EXAMPLES} examples)",
        "A type needs some dozens of examples. Annotate more, merge it into a broader type, or remove it.",
    ),
    "unknown_types": (
        "Annotations of a type that the training data lacks",
        "They count as missed. Add training examples of these types, or rename them.",
    ),
    "unknown_type_pairs": (
        "Relations between types that they never join in the training data",
        "The model never predicts these. Check their direction and types, or add such examples to the training data.",
    ),
    "overlap_with_train": (
        "Texts that are also in the training data",
        "Scores on these are too high. Keep each text in one set, unless this is a benchmark's published split.",
    ),
    "overlap_with_dev": (
        "Texts that are also in the development data",
        "The checkpoint and threshold are chosen on these, which flatters the test score. Keep each text in one set.",
    ),
    "known_triples": (
        "Relations whose names and type also occur together in the training data",
        "Remembering facts will score well here. To measure extraction, also test on texts about other things.",
    ),
    "conflicts": (
        "Repeated texts with other annotations than their first copy",
        "A model gives one answer for a text, and learns each copy's gaps as negatives. Merge the copies into one.",
    ),
    "duplicates": (
        "Repeated records",
        "Each copy counts again, in training and in scores. Remove them unless that is meant.",
    ),
    "unlocated_triples": (
        "Triples with a name that is not in the text as spelt",
        "They count as missed, since a model can only quote the text. Spell each name as the text does.",
    ),
    "relations_beyond_window": (
        "Relations beyond a window's reach",
        "They are not learnt, and count as missed. Link the closest mentions of the two entities. If they are in one "
        "sentence, check --language, or give the record its own `sentences`.",
    ),
    "entities_beyond_window": (
        "Entities that fit in no window",
        "They are not learnt, and count as missed. Shorten them, or give the record its own `sentences`.",
    ),
    "nested_too_deep": (
        "Entities nested deeper than the model's layers",
        "They are not learnt, and count as missed. A model nests as deep as its training data, up to four layers.",
    ),
    "cut_words": (
        "Entities that start or end inside a word",
        "They are learnt as whole words, and count as missed. Correct the offsets, or if the cut is meant, give the "
        "record `words` that end there.",
    ),
}
