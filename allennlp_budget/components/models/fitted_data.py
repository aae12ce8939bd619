"""All of a model but its networks' weights: before training, and as an archive's folder."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from allennlp.data import Vocabulary

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.readers.header import header_in
from allennlp_budget.components.selectors.selector import Selector
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.dials import WORDS, Dials
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.parts import Parts
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.core.threshold import quantiles_of
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.fitting.rankings import ranking_of
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.exported import stored_form, without_networks
from allennlp_budget.inference.folder import listed, read_folder, write_folder
from allennlp_budget.schema.export_format import Manifest
from allennlp_budget.schema.formats import conforming
from allennlp_budget.schema.tasks import Task

FITTED = "fitted"
"""The folder, in an archive and in AllenNLP's run. It is an export that lacks the graphs."""
_LIGHT = "light"


def unfitted_data(
    vocab: Vocabulary, task: Task, selectors: Mapping[str, Selector], role: str
) -> Engine:
    """Give the data of a model that has learned nothing, and whose network of `role` answers."""
    lexicon = lexicon_of(vocab)
    rows = len(lexicon.rows)
    scorers = {name: selector.unfitted(rows, lexicon) for name, selector in selectors.items()}
    dials = Dials(
        scorers={name: scorer for name, scorer in scorers.items() if scorer is not None},
        quantiles={},
        selector=WORDS,
        budget=Budget(),
        cutting=Cutting(),
        vocabulary=VocabularyOrder.by(ranking_of(np.zeros(rows), lexicon.unknown_row).table),
        vocab_size=None,
        unknown_row=lexicon.unknown_row,
    )
    no_quantiles = quantiles_of(np.zeros(0, np.float32))
    dials = replace(dials, quantiles=dict.fromkeys(scorers, no_quantiles))
    return Engine(lexicon, dials, Parts(), task, {role: 1.0})


def lexicon_of(vocab: Vocabulary) -> Lexicon:
    rows = dict(vocab.get_token_to_index_vocabulary("tokens"))
    return Lexicon(rows, rows[vocab._oov_token], header_in(vocab).word_rules)


def with_more_words(data: Engine, vocab: Vocabulary) -> Engine:
    """Give the data for a vocabulary that has grown. Words never trained on are selected last."""
    dials, order = data.dials, data.dials.vocabulary
    size = vocab.get_vocab_size("tokens")
    added = 0, size - len(order.places)
    if not added[1]:
        return data
    scorers = {
        name: Ranking(np.pad(scorer.table, added, constant_values=-np.inf))
        for name, scorer in dials.scorers.items()
        if isinstance(scorer, Ranking)
    }
    places = np.append(order.places, np.arange(len(order.places), size))
    dials = replace(
        dials,
        scorers={**dials.scorers, **scorers},
        vocabulary=replace(order, places=places),
        word_shares=None if dials.word_shares is None else np.pad(dials.word_shares, added),
    )
    return replace(data, lexicon=lexicon_of(vocab), dials=dials)


def save_data(run: Path, data: Engine, light: Engine | None) -> None:
    """Write a model's data, and of its `light` data only the files that differ."""
    manifest, files = stored_form(data, {}, {})
    with atomic_path(run / FITTED) as scratch:
        write_folder(scratch, manifest, files)
        if light is not None:
            manifest, all_files = stored_form(light, {}, {})
            own = {
                name: content for name, content in all_files.items() if content != files.get(name)
            }
            write_folder(scratch / _LIGHT, manifest | {"files": listed(own)}, own)
        shutil.rmtree(run / FITTED, ignore_errors=True)


def load_data(archive: Path) -> tuple[Engine, Engine | None]:
    """Give what `save_data` wrote."""
    manifest, files = read_folder(archive / FITTED)
    data = without_networks(conforming(manifest, Manifest, "its manifest"), files)
    if not (archive / FITTED / _LIGHT).exists():
        return data, None
    manifest, own = read_folder(archive / FITTED / _LIGHT)
    return data, without_networks(conforming(manifest, Manifest, "its manifest"), files | own)
