"""The compiled loops against their oracles, on random input: `python -m tests.core.fuzz ROUNDS`.

`make fuzz` runs it under AddressSanitizer, and the tests run a few rounds.
"""

import random
import sys
import unicodedata
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from allennlp_budget.core.choosing import best_places, spans
from allennlp_budget.core.familiarity import discount
from allennlp_budget.core.fragment_text import fragment_texts
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.markup import without_markup
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import spell_forms
from allennlp_budget.core.tables.folding import folded
from allennlp_budget.core.tables.layout import Pass
from allennlp_budget.core.tables.weights import KINDS
from allennlp_budget.core.units import unit_numbers
from allennlp_budget.core.words import normal_form, offsets_of, split_words, splitter_of
from allennlp_budget.inference.deciding import unsure_rows, weighted_sum
from allennlp_budget.inference.whole_texts import IS_COMPILED
from tests.core import oracle
from tests.core.random_networks import UNKNOWN, kernels, random_texts, rounded_network
from tests.inference.random_engines import TASKS, check_whole_texts, random_engine

REFERENCES = [
    *"&#;xX09aF <b>'",
    *["&#", "&#x", "amp;", "39;", "&amp;", "&lt;", "&GT;", "&#39;", "&#146;", "&#x301;", "&#0;"],
    *["&nbsp;", "&EACUTE;", "&fjlig;", "&nvlt;", "&ThickSpace;", "&zwj;", "&#x1F468;", "&#10;"],
    *[
        "&#xD800;",
        "&#1114112;",
        "&not",
        "in;",
        "<br>",
        "<a b='",
        "&CounterClockwiseContourIntegral",
    ],
]
COMMENTS = [*"<!->] a", "<!--", "-->", "<!--[if ", "<![IF ", "<![endif]", "]>", "<b>", "&lt;"]
ELEMENTS = [
    *"<>/ a\n",
    "<style",
    "<STYLE>",
    "</style",
    "</Style>",
    "<script>",
    "</script >",
    "&gt;",
]
DECLARATIONS = [*"<>?/ \"'a", "<!DOCTYPE ", "html ", '"a b"', "<?xml", "?>", "&amp;"]
# What the rules treat specially, in groups whose members act on each other.
GROUPS = [
    [*"ab1 '’<>/=\"_-:\t\0", "<a", "<b c=", "<br />", "</i>", " x='y'", "É", "ß"],
    [*"aAeİıſΣςαᾳῼ\u0301\u0316\u0323\u0307\u0308\u0338\u0344\u0345<\u00ad\u2060\ufe0f\u034f"],
    [*"😀👨ℹ©🏽\u200d\u200c\ufe0f\u20e3#🇩🇪🇫\U000e0067\U0001faff\uff9e ", "\u0600"],
    [*"कष्ा़ো\u09c7\u09be\u0f71\u0f73\u0f80ကား္ျ်ក្រាกำ่\u200d\u1cf5🏽 "],
    [*"가각\u1100\u1161\u11a8ㄱㅏ㈎ｶﾞか\u3099゛ー好\ufdfa…ﬃ\ud800\U0002f800"],
    [*"iIİıįị𝚤ⅰﬁj \u0307\u0301\u0323\u0328\u0345\u00ad", "&#x307;", "&Idot;", "&imath;"],
    REFERENCES,
    COMMENTS,
    ELEMENTS,
    DECLARATIONS,
]
NOTABLE = [
    char
    for char in map(chr, range(0x20000))
    if unicodedata.decomposition(char) or unicodedata.category(char)[0] == "M"
]


def random_text(draw):
    own = [*draw.choice(GROUPS), *draw.choices(NOTABLE, k=3), chr(draw.randrange(0x110000))]
    own += draw.choice(GROUPS) if draw.random() < 0.3 else []
    if draw.random() < 0.02:  # One long word, which outgrows the room for its normal form.
        return "a" + "".join(draw.choices(draw.sample(own, 2), k=draw.randrange(2000)))
    return "".join(draw.choices(own, k=draw.randrange(30)))


def check_words(texts, rules):
    wanted = [oracle.words(text, rules) for text in texts]
    known = {form: 2 for forms, _ in wanted[::2] for form in forms}
    lexicon = Lexicon({form: row for row, form in enumerate(known, start=2)}, 1, rules)
    found = zip(lexicon.read(texts).split(), offsets_of(texts, rules).split(), strict=True)
    for text, (forms, offsets), (rows, own) in zip(texts, wanted, found, strict=True):
        assert (split_words(text, rules).forms, own.tolist()) == (forms, offsets), ascii(text)
        assert rows.tolist() == lexicon.look_up(forms).tolist(), ascii(text)

    rows, offsets = lexicon.read_with_offsets(texts)
    spelt = splitter_of(rules).spell(tuple(texts), offsets.values, rows.values, rows.lengths, 1)
    for text, (forms, _), own in zip(texts, wanted, Packed(*spelt).split() if spelt else []):  # noqa: B905
        unknown = [form for form in forms if form not in known]
        runs = [each for form in unknown for each in oracle.spelling(form)]
        assert spell_forms(tuple(unknown))[0].tolist() == runs
        assert own.tolist() == runs or len(text) > 96, ascii(text)  # Only a word's start is read.
    assert (spelt is None) == (1 not in rows.values)


def check_fragment(text, rules, keeps):
    """The text of the words for which `keeps()` is true splits into those words."""
    words = split_words(text, rules)
    kept = np.int64([place for place in range(len(words)) if keeps()])
    [fragment] = fragment_texts([text], Packed.of([words.offsets]), Packed.of([kept]), rules)
    wanted = [words.forms[place] for place in kept]
    assert split_words(fragment, rules).forms == wanted, ascii((text, fragment))


def check_cut(draw):
    pool = [0.0, -0.0, 1.0, np.nan, np.inf, -np.inf, 1e-45, *(draw.gauss(0, 1) for _ in range(9))]
    texts = [np.float32(draw.choices(pool, k=draw.randrange(20))) for _ in range(4)]
    counts = [draw.randint(0, len(each)) for each in texts]
    units = [np.int64(sorted(draw.choices(range(4), k=len(each)))) for each in texts]
    caps, (has_units, is_whole) = draw.choices(range(1, 20), k=4), draw.choices([0, 1], k=2)
    scores = Packed.of(texts)
    given = Packed.of(units).values if has_units else None, np.int64(caps) if is_whole else None
    kept = Packed(*best_places(scores.values, scores.lengths, np.int64(counts), *given))
    for row, own in enumerate(kept.split()):
        rest = units[row].tolist() if has_units else None, caps[row] if is_whole else None
        wanted = oracle.best_places(texts[row].tolist(), counts[row], *rest)
        assert (own - scores.starts[row]).tolist() == wanted


def check_linear(draw):
    rows = [1, 2, 3, 2**21 - 1]
    ngrams = [tuple(draw.choices(rows, k=draw.randint(1, 3))) for _ in range(draw.randrange(40))]
    weights = {each: draw.randint(-9, 9) for each in ngrams if each != (rows[-1],)}
    keys = [sum(row << 21 * place for place, row in enumerate(each[::-1])) for each in weights]
    columns = draw.choice([1, 3, 9, 35])
    table = np.outer(list(weights.values()), np.ones(columns)).reshape(-1, columns)
    model = NgramModel(np.int64(keys), table, np.full(columns, 0.5))
    texts = [draw.choices(rows, k=draw.randrange(12)) for _ in range(4)]
    logits = model.logits(Packed.of(list(map(np.int64, texts))))
    wanted = [oracle.linear_score(text, weights, 0.5) for text in texts]
    assert logits[:, -1].tolist() == pytest.approx(wanted, abs=1e-5)
    effects = [each * columns**0.5 for text in texts for each in oracle.word_effects(text, weights)]
    found = model.word_effects(Packed.of(list(map(np.int64, texts))))
    assert found.tolist() == pytest.approx(effects, abs=1e-4)
    total = weighted_sum([2, -0.5], [logits, logits])
    assert total == pytest.approx(1.5 * logits)
    ordered = np.sort(total.astype(float))
    assert unsure_rows(total, 3) == (ordered[:, -1] - ordered[:, -2] < 3).nonzero()[0].tolist()
    packed, wanted = Packed.of(list(map(np.int64, texts))), total.copy()
    for own, text in zip(wanted, texts, strict=True):
        own *= min(1, (0.5 + len(text) - text.count(rows[0])) / (1 + len(text)) / 0.9) ** 2
    discount(total, packed.values, packed.lengths, rows[0], 0.9, 0.5)
    assert total == pytest.approx(wanted, abs=1e-5)
    return model


def misuse(draw, model):
    """Arrays that do not fit each other may be refused, but never read past their ends."""

    def array(kind=np.int64):
        values = draw.choices(
            [0, 1, 2, 3, 5, -1, 2**21, 2**62], [9] * 5 + [1] * 3, k=draw.randrange(9)
        )
        return np.int64(values).astype(draw.choice([kind] * 9 + [np.int16]))

    for call in (
        lambda: model.logits(Packed(array(), array())),
        lambda: model.word_effects(Packed(array(), array())),
        lambda: NgramModel(array(), model.weights, model.bias).logits(Packed(array(), array())),
        lambda: model.logits(Packed(array(), array()), Packed(array(np.uint32), array())),
        lambda: splitter_of().spell(("a&lt;c",), array().repeat(2), array(), array(), 1),
        lambda: best_places(array(np.float32), array(), array(), array(), array()),
        lambda: spans(array().repeat(2).reshape(-1, 2), array(), array()),
        lambda: discount(array(np.float32)[None], array(), array(), 1, 0.9, 1),
        lambda: weighted_sum([1, 1], [array(np.float32)[None], array(np.float32)[None]]),
    ):
        with suppress(ValueError):
            call()


def check_tables(draw):
    """Every path agrees with NumPy, also on tables and weights that no folding would give."""
    kinds = draw.choices(KINDS, k=draw.randint(1, 2))
    network = rounded_network(draw, kinds, outputs=draw.choice([1, 2, 17]), sizes=(1, 17))
    tables = folded(network, UNKNOWN)
    generator = np.random.default_rng(draw.getrandbits(32))
    if draw.random() < 0.5:
        for array in tables.table, tables.weights:
            array.view(np.uint8)[:] = generator.choice([0, 1, 127, 128, 255], array.view("B").shape)
    texts = random_texts(draw, draw.randint(1, 9))
    *compiled, in_numpy = kernels(tables).values()
    wanted = in_numpy.logits(texts.values, texts.lengths)
    for kernel in compiled:
        assert np.array_equal(kernel.logits(texts.values, texts.lengths), wanted)
        with suppress(ValueError):
            kernel.logits(generator.integers(-1, 14, 6), generator.integers(-1, 5, 3))
    with suppress(ValueError):
        changed = list(tables.passes[0])
        changed[draw.randrange(len(changed))] = draw.choice([-1, 0, 1, 2, 3, 16, 64, 2**40])
        for kernel in kernels(
            replace(tables, passes=[Pass(*changed), *tables.passes[1:]])
        ).values():
            kernel.logits(texts.values, texts.lengths)


def run(rounds, seed=0):
    draw = random.Random(seed)
    for _ in range(rounds):
        texts = [random_text(draw) for _ in range(6)]
        rules = draw.choice([1, 2, 3, 3])
        check_words(texts, rules)
        text = texts[0]
        assert normal_form(text) == oracle.normal_form(oracle.decoded(text)[0], 3), ascii(text)
        assert without_markup(text, rules) == oracle.without_markup(text, rules), ascii(text)
        check_fragment(text, 3, lambda: draw.random() < 0.7)
        units = unit_numbers("phrase", text, split_words(text).offsets[:, 0])
        assert (np.diff(units) >= 0).all(), ascii(text)
        check_cut(draw)
        misuse(draw, check_linear(draw))
        if draw.random() < 0.1:
            check_tables(draw)
            if IS_COMPILED:
                check_whole_texts(draw, random_engine(draw, draw.choice(TASKS)), texts)


if __name__ == "__main__":
    run(int(sys.argv[1]), seed=1)
    print("The loops agree with their oracles.")
