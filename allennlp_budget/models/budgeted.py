from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common import Lazy, Params
from allennlp.common.checks import ConfigurationError, check_dimensions_match
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TokenEmbedder
from allennlp.nn.util import get_token_ids_from_text_field_tensors
from allennlp.training.metrics import BooleanAccuracy
from torch import Tensor

from allennlp_budget.dataset_readers.label_field import UNSEEN_LABEL
from allennlp_budget.errors import InputError, shown
from allennlp_budget.models.archive_format import check_format, stamp_format
from allennlp_budget.modules.padding import run_by_length
from allennlp_budget.selection.budget import (
    DEFAULT_BUDGETS,
    DEFAULT_MAX_WORDS,
    Budget,
    checked_fractions,
)
from allennlp_budget.selection.cut import cut
from allennlp_budget.selection.lexicon import Lexicon, WordIds
from allennlp_budget.selectors.selector import Selector


class BudgetedModel(Model):
    """A classifier that serves every budget with one set of weights, and its selectors.

    A subclass supplies `_logits`, which sees fragments and knows nothing of selectors.

    In training, an instance is read as it comes, up to `max_words`: the dataset reader has made
    the fragments. In evaluation an instance is a whole text, and is cut here at each of `budgets`.

    # Parameters

    embedder : `TokenEmbedder`
        Gives a vector for each id in the "tokens" namespace, whatever the words around it.
    selectors : `dict[str, Selector]`
    selector : `str`, optional
        The name of the one to use. It may be left out if there is only one.
    budget : `float`, optional (default = `1.0`)
        The fraction of each text to read.
    max_words : `int`, optional (default = `2000`)
        The most words to read of any text.
    budgets : `list[float]`, optional (default = `[0.1, 0.2, ..., 1.0]`)
        Where validation, evaluation and the sweep measure accuracy, besides at `budget`.
    embedding_dropout : `float`, optional (default = `0.0`)
        The share of the vectors' entries to zero in training.
    word_dropout : `float`, optional (default = `0.0`)
        The share of whole vectors to zero while training on fragments. A selector's stage goes
        without it: the noise would blur each word's worth.
    """

    default_predictor = "budget"

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: TokenEmbedder,
        selectors: dict[str, Selector],
        selector: Optional[str] = None,
        # AllenNLP would coerce a `float` or an `int` before we could check it: `true` to 1.0.
        budget: Any = 1.0,
        max_words: Any = DEFAULT_MAX_WORDS,
        budgets: Any = DEFAULT_BUDGETS,
        embedding_dropout: float = 0.0,
        word_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        stamp_format(vocab)
        self.labels = [
            vocab.get_token_from_index(i, "labels") for i in range(vocab.get_vocab_size("labels"))
        ]
        rows = vocab.get_token_to_index_vocabulary("tokens")
        self.lexicon = Lexicon(rows, unknown_row=rows[vocab._oov_token])
        self.embedder = embedder
        self.selectors = torch.nn.ModuleDict(selectors)
        if selector is None and len(selectors) != 1:
            raise ConfigurationError(f'set "selector" to one of {shown(sorted(selectors))}')
        self.selector_name = next(iter(selectors)) if selector is None else selector
        self.selector_named(self.selector_name)
        self.budget = Budget(budget, max_words)
        self.budgets = checked_fractions([*checked_fractions(budgets), budget])
        self._embedding_dropout = torch.nn.Dropout(embedding_dropout)
        self._word_dropout = word_dropout

        self._accuracy = BooleanAccuracy()
        self._accuracy_at = {fraction: BooleanAccuracy() for fraction in self.budgets}
        self._unseen_labels = 0

    def _logits(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """From (batch, words, dim) to (batch, labels). Each row has a word; padding comes last."""
        raise NotImplementedError

    def selector_named(self, name: object) -> Selector:
        if not isinstance(name, str) or name not in self.selectors:
            known = shown(sorted(self.selectors))
            raise InputError(f"selector must be one of {known}, not {shown(name)}")
        selector = self.selectors[name]
        assert isinstance(selector, Selector)
        return selector

    def embed(self, word_ids: Tensor) -> Tensor:
        """From (words,) to (words, dim). An unknown word has the zero vector."""
        vectors: Tensor = self._embedding_dropout(self.embedder(word_ids.unsqueeze(0))[0])
        return vectors * (word_ids != self.lexicon.unknown_row).unsqueeze(1)

    def classify(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        """The logits of fragments whose vectors lie end to end."""
        return run_by_length(self._logits, vectors, lengths)

    def classify_fragments(self, fragments: Sequence[WordIds]) -> Tensor:
        word_ids = torch.from_numpy(np.concatenate(fragments)).to(next(self.parameters()).device)
        vectors = self.embed(word_ids)
        if self.training and self._word_dropout:
            vectors = vectors * (torch.rand_like(vectors[:, :1]) >= self._word_dropout)
        return self.classify(vectors, [len(fragment) for fragment in fragments])

    def loss(self, logits: Tensor, label: Tensor) -> Tensor:
        """Mean cross-entropy, over the texts whose label training has seen."""
        total = torch.nn.functional.cross_entropy(
            logits, label, ignore_index=UNSEEN_LABEL, reduction="sum"
        )
        return total / (label != UNSEEN_LABEL).sum().clamp(min=1)

    def forward(
        self, tokens: TextFieldTensors, label: Tensor | None = None, record: object = None
    ) -> dict[str, Tensor]:
        texts = [
            row[row != 0] for row in get_token_ids_from_text_field_tensors(tokens).cpu().numpy()
        ]
        shown_at = 1.0 if self.training else self.budget.fraction
        fractions = [shown_at] if self.training or label is None else self.budgets
        logits = {fraction: self._classify_at(fraction, texts) for fraction in fractions}
        output = {"logits": logits[shown_at], "probs": logits[shown_at].softmax(1)}
        if label is not None:
            output["loss"] = torch.stack([self.loss(at, label) for at in logits.values()]).mean()
            self._accuracy(logits[shown_at].argmax(1), label)
            if not self.training:
                self._unseen_labels += int((label == UNSEEN_LABEL).sum())
                for fraction, accuracy in self._accuracy_at.items():
                    accuracy(logits[fraction].argmax(1), label)
        return output

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        output_dict["label"] = [self.labels[i] for i in output_dict["probs"].argmax(1).tolist()]
        return output_dict

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = {"accuracy": self._accuracy.get_metric(reset)}
        if not self.training:
            at = {f"accuracy@{b}": each.get_metric(reset) for b, each in self._accuracy_at.items()}
            metrics |= {"mean_accuracy": fmean(at.values()), **at}
            metrics["unseen_labels"] = self._unseen_labels
            if reset:
                self._unseen_labels = 0
        return metrics

    def _classify_at(self, fraction: float, texts: Sequence[WordIds]) -> Tensor:
        budget = Budget(fraction, self.budget.max_words)
        selector = self.selector_named(self.selector_name)
        return self.classify_fragments([text[cut(selector.score(text), budget)] for text in texts])

    @staticmethod
    def _encoder_over(encoder: Lazy[Seq2SeqEncoder], dim: int) -> Seq2SeqEncoder:
        # AllenNLP's encoders have two names for this argument.
        built = encoder.construct(input_size=dim, input_dim=dim)
        check_dimensions_match(built.get_input_dim(), dim, "encoder input dim", "its input's dim")
        return built

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | PathLike[str],
        weights_file: str | PathLike[str] | None = None,
        cuda_device: int = -1,
    ) -> Model:
        check_format(Path(serialization_dir))
        return super()._load(config, serialization_dir, weights_file, cuda_device)
