"""Table 1 of Parvez et al.: accuracy and speed-up on SST-2, IMDB and AG News."""

Figures = tuple[float, float] | None

_TABLE: dict[tuple[str, str], tuple[Figures, Figures, Figures]] = {
    ("lstm", "Full text"): ((85.2, 1), (92.0, 1), (92.8, 1)),
    ("lstm", "Stop words"): ((84.0, 1), (91.1, 1.8), (92.7, 1)),
    ("lstm", "Bag of words"): ((82.2, 1.3), (89.7, 1.2), (90.1, 1.2)),
    ("lstm", "LSTM-Jump"): (None, (89.4, 1.6), (89.3, 1.1)),
    ("lstm", "Skim-RNN"): ((86.4, 1.7), (90.9, 2.7), (92.5, 0.8)),
    ("lstm", "Ours, WE selector"): ((82.9, 1.3), (91.1, 1.2), (92.3, 1.2)),
    ("lstm", "Ours, full text"): ((86.4, 1), (92.1, 1), (92.9, 1)),
    ("bcn", "Full text"): ((85.7, 1), (91.0, 1), (92.3, 1)),
    ("bcn", "Stop words"): ((82.2, 1), (91.2, 1.8), (92.8, 1)),
    ("bcn", "Bag of words"): ((78.8, 1.7), (90.4, 1.2), (91.7, 1.3)),
    ("bcn", "Ours, WE selector"): ((82.6, 2), (92.0, 1.2), (93.1, 1.3)),
    ("bcn", "Ours, full text"): ((85.3, 1), (92.1, 1), (93.2, 1)),
}
# From its text: BCN, given SST's phrases.
PHRASES = {"paper_accuracy": 86.7, "paper_speed_up": 1.7}


def published(data: str, classifier: str, method: str) -> dict[str, float]:
    row = _TABLE.get((classifier, method))
    figures = row and row[("sst", "imdb", "ag_news").index(data)]
    return {"paper_accuracy": figures[0], "paper_speed_up": figures[1]} if figures else {}
