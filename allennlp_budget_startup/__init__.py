"""Lets AllenNLP 2.10.1 run on transformers 4.49 and later.

The `allennlp` command imports its optimizers before any plugin, so a plugin would come too late.
Python runs `allennlp_budget_startup.pth` as it starts. That imports this file and nothing else,
and nothing more happens in a program that never imports AllenNLP.
"""

import sys


def install() -> None:
    if _Adapter not in sys.meta_path:
        sys.meta_path.insert(0, _Adapter)


class _Adapter:
    """A finder that finds nothing. It only hears which module is about to be imported."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "allennlp.training.optimizers":
            _supply_adamw()
        elif name == "allennlp.data.tokenizers.pretrained_transformer_tokenizer":
            _drop_tokenizer_keyword()


def _supply_adamw() -> None:
    # Transformers replaces its own entry in sys.modules when it first loads a model's code, so the
    # class that all those entries share gets the name.
    transformers = sys.modules["transformers"]
    if hasattr(transformers, "AdamW"):
        return
    import torch

    class AdamW(torch.optim.AdamW):
        """Torch's optimizer, with the one further argument that AllenNLP passes."""

        def __init__(self, correct_bias: bool = True, **settings: object) -> None:
            if not correct_bias:
                raise ValueError("this transformers has no AdamW without correct_bias")
            super().__init__(**settings)  # type: ignore[arg-type]

    type(transformers).AdamW = AdamW  # type: ignore[attr-defined]


def _drop_tokenizer_keyword() -> None:
    """AllenNLP makes each tokenizer with `add_special_tokens`, which had no effect there."""
    from allennlp.common import cached_transformers

    original = cached_transformers.get_tokenizer

    def get_tokenizer(model_name: str, **kwargs: object) -> object:
        kwargs.pop("add_special_tokens", None)
        return original(model_name, **kwargs)

    cached_transformers.get_tokenizer = get_tokenizer  # type: ignore[assignment]
