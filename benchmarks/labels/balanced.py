"""What `--class-weight balanced` does where a few labels have most of the texts."""

from collections import defaultdict
from collections.abc import Sequence

from sklearn.metrics import f1_score

from benchmarks.harness.contender import Contender
from benchmarks.harness.data import examples, file_of, texts_of
from benchmarks.harness.models import trained_by_default
from benchmarks.harness.peers import tfidf_pipeline
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy, over_seeds


def balanced(run: Run) -> Rows:
    held_out, train = run.held_out(), examples(run.cache, run.data, "train")
    texts, truths = texts_of(held_out), [each.label for each in held_out]
    data, valid = (file_of(run.cache, run.data, part) for part in ("train", "validation"))
    answers: defaultdict[str, list[Sequence[str]]] = defaultdict(list)
    svm = tfidf_pipeline(train, with_characters=True)
    for weights, title in (None, ""), ("balanced", ", balanced"):
        svm[-1].set_params(class_weight=weights)
        svm.fit(texts_of(train), [each.label for each in train])
        answers[f"Word-and-character SVM{title}"].append(svm.predict(texts))
        for seed in run.seeds:
            flags = data, "--valid", valid, *(["--class-weight", weights] if weights else [])
            archive = trained_by_default(run.cache, f"{run.data}-{weights}", seed, *flags)
            answers[f"Ours{title}"].append(Contender("ours", archive).open()(texts))

    def macro_f1(given: Sequence[str]) -> float:
        return float(100 * f1_score(truths, given, labels=sorted({*truths}), average="macro"))

    return {
        name: over_seeds("accuracy", [accuracy(each, held_out) for each in own])
        | over_seeds("macro_f1", list(map(macro_f1, own)))
        for name, own in sorted(answers.items(), key=lambda each: each[0].startswith("Ours"))
    }
