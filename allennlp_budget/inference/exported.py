"""An `Engine` as a folder, and back. `schema/export_format.py` has the format."""

import json
import zlib
from pathlib import Path
from zipfile import BadZipFile

import msgspec
import numpy as np

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.dials import Dials
from allennlp_budget.core.fingerprints import SeenTexts
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.parts import ROLES, Parts
from allennlp_budget.core.scorer import FirstWords, InContext, RandomWords, Ranking, Scorer
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import (
    Arrays,
    Files,
    arrays_in,
    file_of,
    listed,
    read_folder,
    write_folder,
)
from allennlp_budget.inference.frontier import unpacked_frontier
from allennlp_budget.inference.soundness import check_answers, check_data
from allennlp_budget.inference.stored_parts import load_linear, load_networks, save_parts
from allennlp_budget.schema import export_format as stored
from allennlp_budget.schema.formats import FORMAT_VERSION, conforming
from allennlp_budget.schema.frontier_format import packed
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.upgrades import upgraded_export

_OTHER_QUANTILES = "quantiles_of_"


def save_engine(folder: Path, engine: Engine, graphs: Files, about: Row) -> None:
    """Write the model and its networks' `graphs` to a new folder."""
    write_folder(folder, *stored_form(engine, graphs, about))


def stored_form(engine: Engine, graphs: Files, about: Row) -> tuple[Row, Files]:
    """Give a model's manifest and files. `about` tells a reader how it was made."""
    dials, order, cutting = engine.dials, engine.dials.vocabulary, engine.dials.cutting
    words: list[str | None] = [None] * len(order.places)
    for form, row in engine.lexicon.rows.items():
        words[row] = form
    rankings: Arrays = {"vocabulary_places": order.places.astype(np.int32)}
    selectors = {}
    for number, (name, scorer) in enumerate(dials.scorers.items()):
        rankings[f"quantiles_{number}"] = dials.quantiles[name]
        selectors[name] = _save_scorer(scorer, number, rankings)
    for name in sorted(
        dials.quantiles.keys() - dials.scorers.keys()
    ):  # An archive's, which need torch.
        rankings[f"{_OTHER_QUANTILES}{name}"] = dials.quantiles[name]
    if dials.pieces:
        rankings["piece_order"] = dials.pieces.ranked
    elif dials.piece_order is not None:
        rankings["piece_order"] = dials.piece_order
    if dials.word_shares is not None:
        rankings["word_shares"] = dials.word_shares
    files = {
        **graphs,
        stored.WORDS_FILE: json.dumps(words, separators=(",", ":")).encode(),
        stored.RANKINGS: file_of(rankings),
    }
    if engine.policies:
        files[stored.FRONTIER] = packed(engine.policies)
    if engine.seen:
        files[stored.SEEN] = file_of({"steps": engine.seen.steps})
    transformer = save_parts(engine.parts, files)
    manifest = stored.Manifest(
        format=stored.EXPORT,
        format_version=FORMAT_VERSION,
        word_rules=engine.lexicon.rules,
        task=engine.task.stored(),
        transformer=transformer,
        weights=dict(engine.weights),  # type: ignore[arg-type]
        vocabulary=stored.StoredVocabulary(
            order.full_size, order.is_pruned, dials.unknown_row, dials.usual_share
        ),
        selectors=selectors,
        defaults=stored.StoredDefaults(
            *(dials.budget.max_words, dials.vocab_size, dials.selector),
            *(cutting.cut, cutting.unit, cutting.unit_rule),
            budget=dials.budget.fraction,
        ),
        columns=engine.columns,
        cross_validation=engine.cross_validation,
        about=about,
        files=listed(files),
    )
    return msgspec.to_builtins(manifest), files


def load_engine(folder: Path) -> Engine:
    manifest, files = read_folder(folder)
    with located(str(folder)):
        try:
            return engine_from(manifest, files)
        except KeyError as error:
            raise InputError(f"it lacks {shown(error.args[0])}; export it again") from None
        except InputError:
            raise
        except (
            ValueError,
            TypeError,
            AttributeError,
            OverflowError,
            IndexError,
            EOFError,
            OSError,
            BadZipFile,
            zlib.error,
        ) as error:
            raise InputError(f"it is damaged ({error}); export it again") from None


def engine_from(given: Row, files: Files) -> Engine:
    """Give the model of an export's manifest and files, ready to predict."""
    as_stored = given, files
    given, files = upgraded_export(given, files)
    manifest = conforming(given, stored.Manifest, "its manifest")
    engine = load_networks(without_networks(manifest, files), manifest.transformer, files)
    engine.stored = as_stored
    check_answers(engine)
    return engine


def without_networks(manifest: stored.Manifest, files: Files) -> Engine:
    """Give all of a stored model that is plain data."""
    task, defaults, vocabulary = manifest.task.task(), manifest.defaults, manifest.vocabulary
    rankings = arrays_in(files[stored.RANKINGS])
    selectors = manifest.selectors
    linear = load_linear(files, task)
    quantiles = {name: rankings[f"quantiles_{each.number}"] for name, each in selectors.items()}
    for key in rankings:
        if key.startswith(_OTHER_QUANTILES):
            quantiles[key.removeprefix(_OTHER_QUANTILES)] = rankings[key]
    dials = Dials(
        scorers={name: _scorer(each, rankings, linear) for name, each in selectors.items()},
        quantiles=quantiles,
        selector=defaults.selector,
        budget=Budget(defaults.budget, defaults.max_words),
        cutting=Cutting(defaults.cut, defaults.unit, defaults.unit_rule),
        vocabulary=VocabularyOrder(
            rankings["vocabulary_places"], vocabulary.size, vocabulary.is_pruned
        ),
        vocab_size=defaults.vocab_size,
        unknown_row=vocabulary.unknown_row,
        usual_share=vocabulary.usual_share,
        word_shares=rankings.get("word_shares"),
        piece_order=rankings.get("piece_order"),
    )
    words = json.loads(files[stored.WORDS_FILE])
    rows = {form: row for row, form in enumerate(words) if form is not None}
    lexicon = Lexicon(rows, vocabulary.unknown_row, manifest.word_rules)
    weights: dict[str, float] = {
        role: manifest.weights[role] for role in ROLES if role in manifest.weights
    }
    engine = Engine(lexicon, dials, Parts(linear), task, weights, columns=manifest.columns)
    if stored.FRONTIER in files:
        engine.policies = unpacked_frontier(files[stored.FRONTIER])
    engine.cross_validation = manifest.cross_validation
    if stored.SEEN in files:
        engine.seen = SeenTexts(arrays_in(files[stored.SEEN])["steps"])
    check_data(engine, len(words))
    return engine


def _save_scorer(scorer: Scorer, number: int, rankings: Arrays) -> stored.StoredSelector:
    if isinstance(scorer, Ranking):
        rankings[f"scores_{number}"] = scorer.table
        return stored.StoredRanking(number)
    if isinstance(scorer, RandomWords):
        return stored.StoredRandomWords(number, scorer.seed)
    if isinstance(scorer, InContext):
        return stored.StoredInContext(number)
    assert isinstance(scorer, FirstWords)
    return stored.StoredFirstWords(number)


def _scorer(selector: stored.StoredSelector, rankings: Arrays, linear: NgramModel | None) -> Scorer:
    if isinstance(selector, stored.StoredInContext):
        if linear is None:
            raise KeyError(stored.LINEAR_FILE)
        return InContext(linear)
    if isinstance(selector, stored.StoredRanking):
        return Ranking(rankings[f"scores_{selector.number}"])
    is_random = isinstance(selector, stored.StoredRandomWords)
    return RandomWords(selector.seed) if is_random else FirstWords()  # type: ignore[union-attr]
