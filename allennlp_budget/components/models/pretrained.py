"""A Hugging Face model's config and tokenizer, which an archive must carry.

They are kept in the vocabulary, since every archive holds it and it is read before the model is
built. Each entry is one JSON file.
"""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import requests
from allennlp.common import cached_transformers
from allennlp.data import Vocabulary
from transformers import AutoConfig, AutoModel, AutoTokenizer, PretrainedConfig
from transformers.models.auto.modeling_auto import (
    MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES,
)

from allennlp_budget.core.pieces import Pieces
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.checks import checked_count

_NAMESPACE = "transformer_file_tags"  # AllenNLP adds no padding entry to a name that ends so.
_FILES = "config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"
_USUAL_WINDOW = 512
_LEAST_WINDOW = 8
# Keys that point at code or files elsewhere.
_NEVER_KEPT = re.compile(r"auto_map|custom_pipelines|_?name_or_path|\w+_files?|_?attn_impl\w+")


@contextmanager
def pretrained_source(vocab: Vocabulary | None, name: str, from_archive: bool) -> Iterator[str]:
    """The name to load from: the user's, or a folder made from what the vocabulary keeps."""
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        is_kept = vocab is not None and _NAMESPACE in vocab.get_namespaces()
        if from_archive and not is_kept:
            raise InputError(f"the archive is incomplete: it has no vocabulary/{_NAMESPACE}.txt")
        source = folder if from_archive else _located(name)
        try:
            if vocab is not None and from_archive:
                _unpack(vocab, Path(folder))
            yield source
            if vocab is not None and not is_kept:
                _keep(vocab, source, Path(folder))
        except InputError:
            raise
        except Exception as error:  # `tokenizers` raises nothing narrower.
            raise InputError(f"could not load {shown(name)}: {_cause(name, error)}") from None
        finally:
            # AllenNLP would hold a second copy, and serve it after the folder has changed.
            cached_transformers._clear_caches()


def tokenizer_at(source: str, needs_encoder: bool = False) -> Any:
    # Other kinds, such as those for images, may fetch a backbone that their config names.
    kind = PretrainedConfig.get_config_dict(source)[0].get("model_type")
    if kind not in MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES:
        raise ValueError(f"transformers has no text classifier for its model_type, {shown(kind)}")
    config = AutoConfig.from_pretrained(source, trust_remote_code=False)
    if needs_encoder and (config.is_decoder or kind not in MODEL_FOR_MASKED_LM_MAPPING_NAMES):
        raise ValueError(f"this {kind} model is a decoder; name an encoder such as BERT")
    if config.is_encoder_decoder:
        raise InputError(f"{shown(source)} is an encoder-decoder; name an encoder such as BERT")
    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if not tokenizer.is_fast:
        raise InputError(f"{shown(source)} has no tokenizer that the `tokenizers` library can run")
    return tokenizer


def encoder_at(source: str, load_weights: bool = True) -> Any:
    """Load the model without a head, and leave it where AllenNLP's embedder will find it."""
    if load_weights:
        encoder, _ = loaded_with_weights(AutoModel, source)
        cached_transformers._model_cache[cached_transformers.TransformerSpec(source)] = encoder
    return cached_transformers.get(source, make_copy=False, load_weights=load_weights)


def loaded_with_weights(auto_class: Any, source: str) -> tuple[Any, list[str]]:
    """Give the model, and the names of the weights of its pooler and head that the source lacks.

    transformers draws at random whatever it cannot load. Any other such weight is an error.
    """
    model, report = auto_class.from_pretrained(
        source, output_loading_info=True, ignore_mismatched_sizes=True, trust_remote_code=False
    )
    # transformers 4.20 gives each name with its two shapes.
    misshapen = sorted(e if isinstance(e, str) else e[0] for e in report["mismatched_keys"])
    missing = sorted(report["missing_keys"])
    faults = {
        "are missing or have other names": [name for name in missing if _is_in_body(name, model)],
        "have other shapes": misshapen,
    }
    for fault, names in faults.items():
        if names:
            raise ValueError(
                f"its config says {shown(model.config.model_type)}, but {len(names)} of that "
                f"model's weights {fault}, such as {shown(names[0])}; name a model whose weights "
                "fit its config, and that needs no code of its own"
            )
    return model, missing


def pieces_of(tokenizer: Any, model: Any, max_pieces: object, sides: int) -> Pieces:
    # RoBERTa and its kin number their positions from after the padding's id.
    reserved = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", -1) + 1
    limits = tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", -1)
    stated = [each for each in (limits[0], limits[1] - reserved) if 0 < each < 2**31]
    window = min(stated, default=_USUAL_WINDOW)
    if max_pieces is not None:
        asked = checked_count(max_pieces, "max_pieces")
        if not _LEAST_WINDOW <= asked <= window:
            raise InputError(f"max_pieces must be from {_LEAST_WINDOW} to {window}, not {asked}")
        window = asked
    # A head that reads a text's last piece finds it by the config's id, and not by the mask.
    ids = getattr(model.config, "pad_token_id", None), tokenizer.pad_token_id, 0
    pad_id = next(each for each in ids if each is not None and each >= 0)
    return Pieces(tokenizer.backend_tokenizer.to_str(), window, pad_id, sides=sides)


def _is_in_body(weight: str, model: Any) -> bool:
    """Whether a weight of this name belongs to neither the model's pooler nor its head."""
    path = weight.split(".")
    is_head = model.base_model is not model and path[0] != model.base_model_prefix
    return not is_head and "pooler" not in path


def _located(name: str) -> str:
    path = Path(name).expanduser()
    if path.is_dir():
        if not (path / "config.json").is_file():
            raise InputError(f"{name}: it has no config.json; name a folder from save_pretrained")
        return str(path)
    if path.exists() or not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise InputError(f"{shown(name)} is neither a model's folder nor a name on the hub")
    return name


def _cause(name: str, error: BaseException) -> str:
    link: BaseException | None = error
    while link is not None:
        status = getattr(getattr(link, "response", None), "status_code", None)
        if status in (401, 403, 404) and not Path(name).expanduser().is_dir():
            return (
                f"there is no such folder, and the hub answers {status}: it has no such model, or "
                "the model is private"
            )
        # By name, since the hub's client has moved these two from version to version.
        is_offline = type(link).__name__ in ("LocalEntryNotFoundError", "OfflineModeIsEnabled")
        if is_offline or isinstance(link, requests.ConnectionError | requests.Timeout):
            return (
                "there is no such folder, it is not in the cache, and the hub cannot be reached; "
                "check the network, or name a folder"
            )
        link = link.__cause__ or link.__context__
    if "did not match any variant" in str(error):
        return "its tokenizer.json was saved by a later `tokenizers` than the one installed here"
    return str(error).strip().partition("\n")[0]


def _keep(vocab: Vocabulary, source: str, folder: Path) -> None:
    AutoConfig.from_pretrained(source, trust_remote_code=False).save_pretrained(folder)
    tokenizer_at(source).save_pretrained(folder, legacy_format=False)
    for name in _FILES:
        if (folder / name).is_file():
            entry = json.dumps([name, _harmless(json.loads((folder / name).read_bytes()))])
            # AllenNLP gives "@@NEWLINE@@" a meaning of its own.
            vocab.add_token_to_namespace(entry.replace("@", r"\u0040"), _NAMESPACE)


def _unpack(vocab: Vocabulary, folder: Path) -> None:
    for name, content in map(json.loads, vocab.get_token_to_index_vocabulary(_NAMESPACE)):
        if name in _FILES:
            (folder / name).write_text(json.dumps(_harmless(content)), encoding="utf-8")


def _harmless(content: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if not _NEVER_KEPT.fullmatch(key)}
