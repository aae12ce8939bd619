"""The rest of Parvez et al.: the RCNN, sentences and phrases, and Algorithm 1 as printed."""

from benchmarks.harness.run import Run
from benchmarks.words.entries import Entry, Training
from benchmarks.words.glove import with_glove
from benchmarks.words.published import PHRASES, published

# Its steps run in Python, so it gains much from a larger batch.
_RCNN = (
    "(import 'lstm_dag.jsonnet') + recipes.data('imdb') + recipes.untaught + "
    "{ data_loader+: { batch_sampler+: { batch_size: 64 } }, "
    "model+: { encoder: { type: 'rcnn', hidden_size: 64 }, selector: 'we', "
    "selectors+: { we+: { keep_classifier: false } } } }"
)
_BOTH_SELECTORS = "{ model+: { selectors+: { rcnn: self.we { type: 'rcnn', hidden_size: 16 } } } }"


def variants(run: Run) -> dict[str, Entry]:
    """The paper tries each on other data."""
    return {"imdb": _rcnn, "sst": _phrases, "ag_news": _algorithm_1}[run.data](
        with_glove(run.cache)
    )


def _rcnn(glove: str) -> dict[str, Entry]:
    words = Training("rcnn", f"{_RCNN} + {_BOTH_SELECTORS} + {glove}")
    sentences = Training("rcnn-sag", f"{_RCNN} + recipes.units('sentence') + {glove}")
    fifth = {"budget": 0.2}
    return {
        "RCNN, full text": Entry(words, is_warm=True),
        "RCNN selector": Entry(words, fifth | {"selector": "rcnn"}, is_warm=True),
        "WE selector": Entry(words, fifth, is_warm=True),
        "WE selector, WAG": Entry(words, fifth),
        "WE selector, SAG": Entry(sentences, fifth),
        "WE selector, SAG by the paper's rule": Entry(
            sentences, {"budget": 0.02, "unit_rule": "any_word"}
        ),
    }


def _phrases(glove: str) -> dict[str, Entry]:
    phrases = f"(import 'bcn_pag.jsonnet') + recipes.without_we + {glove}"
    words, half = Training("wag", f"{phrases} + recipes.units('word')"), {"budget": 0.5}
    return {
        "BCN, full text": Entry(words, is_warm=True, paper=published("sst", "bcn", "Full text")),
        "WAG": Entry(words, half, paper=published("sst", "bcn", "Ours, WE selector")),
        "PAG": Entry(Training("pag", phrases), half, paper=PHRASES),
    }


def _algorithm_1(glove: str) -> dict[str, Entry]:
    bcn = f"(import 'bcn_dag.jsonnet') + recipes.data('ag_news') + {glove}"
    plain = Training("whole", f"{bcn} + recipes.without_aggregation")
    printed = Training("algorithm-1", f"{bcn} + recipes.algorithm_1")
    whole, half = (published("ag_news", "bcn", f"Ours, {e}") for e in ("full text", "WE selector"))
    return {
        "BCN, full text": Entry(plain, paper=published("ag_news", "bcn", "Full text")),
        "Algorithm 1, full text": Entry(printed, paper=whole),
        "Algorithm 1, half": Entry(printed, {"budget": 0.5}, paper=half),
    }
