"""Opening an archive that someone else made, which AllenNLP's own loader cannot safely do.

That loader unpacks any path, runs the config as Jsonnet, calls any class that the config names,
and on torch 1.12 runs whatever the weights' pickle says.
"""

import gzip
import json
import pickle
import re
import shutil
import tarfile
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
from allennlp.common import Params, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.models import Model

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.data.unpacking import check_whole
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.quiet import silenced

_MOST_GIB = 32
_MEMBER = re.compile(
    r"config\.json|weights\.th|vocabulary/\w[\w.*-]*\.txt|fitted/(light/)?\w[\w.]*\.\w+"
)
_TENSOR_PARTS = re.compile(
    r"collections\.OrderedDict|torch\._utils\._rebuild_(tensor_v2|parameter)|torch\.\w+Storage"
)
# AllenNLP's other components may open files, download models, or load further archives.
_PLAIN_COMPONENTS = re.compile(
    r"allennlp\.(data\.vocabulary|nn\.(activations|initializers|regularizers\.\w+)|modules\."
    r"(token_embedders\.embedding|seq2seq_encoders\.\w+|matrix_attention\.\w+))"
    r"|(?!allennlp\.|allennlp_models\.).*"
)
_DROPPED_KEYS = "pretrained_file", "initializer"
_NAME_ITS_PACKAGE = "import its package first, or name it with --include-package"
_LOADING = threading.Lock()


def model_in(path: Path) -> BudgetedModel:
    with TemporaryDirectory(prefix="allennlp-budget-") as temporary:
        folder = Path(temporary)
        _unpack(path, folder)
        with _LOADING, located(str(path)), silenced():
            try:
                return _model(folder).eval()
            except (InputError, MemoryError):
                raise
            except Exception as error:  # A config, a vocabulary or weights may be at fault.
                cause = str(error).strip().partition("\n")[0]
                raise InputError(f"could not load the model ({cause})") from error


def _unpack(path: Path, folder: Path) -> None:
    """Only plain files with the names that we know."""
    size, is_whole = 0, True
    try:
        with tarfile.open(path, "r:gz") as archive:
            for member in archive:
                size, name = size + member.size, member.name.removeprefix("./")
                if size > _MOST_GIB * 2**30:
                    raise InputError(
                        f"{path}: it unpacks to more than the limit of {_MOST_GIB} GiB"
                    )
                if member.isfile() and _MEMBER.fullmatch(name):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with archive.extractfile(member) as file, (folder / name).open("wb") as copy:  # type: ignore[union-attr]
                        shutil.copyfileobj(file, copy, 2**20)
            check_whole(archive)
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error):
        is_whole = False
    if not (is_whole and (folder / "config.json").exists() and (folder / "weights.th").exists()):
        raise InputError(f"{path}: this is not a whole model archive (model.tar.gz)")


def _model(folder: Path) -> BudgetedModel:
    config = json.loads((folder / "config.json").read_bytes(), object_hook=_without_files)
    tokens = {k: v for k, v in (config.get("vocabulary") or {}).items() if k.endswith("_token")}
    _check_weights(folder / "weights.th")
    kind = config["model"]["type"]
    if kind not in Model.list_available():
        raise InputError(f"{shown(kind)} is no registered Model; {_NAME_ITS_PACKAGE}")
    if not issubclass(Model.resolve_class_name(kind)[0], BudgetedModel):
        raise InputError(f"it holds a {shown(kind)} model, which has no budgets")
    with _plain_components_only():
        own = Params({"type": config.get("type"), "model": config["model"], "vocabulary": tokens})
        model = Model.load(own, folder, folder / "weights.th")
    assert isinstance(model, BudgetedModel)
    return model


def _without_files(section: dict[str, Any]) -> dict[str, Any]:
    if "_pretrained" in section:
        raise InputError('its config has "_pretrained", which would open another archive')
    return {key: value for key, value in section.items() if key not in _DROPPED_KEYS}


class _TensorsOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if not _TENSOR_PARTS.fullmatch(f"{module}.{name}"):
            raise InputError(
                f"its weights would run {shown(f'{module}.{name}')}; it was not loaded"
            )
        return super().find_class(module, name)


def _check_weights(path: Path) -> None:
    """Read them as AllenNLP is about to, but with nothing to call except tensors' makers."""
    with path.open("rb") as file:
        if file.read(4) != b"PK\3\4":
            raise InputError("its weights are not in torch's zip format")
    with torch.serialization._open_zipfile_reader(str(path)) as records:
        if "constants.pkl" in records.get_all_records():
            raise InputError("its weights are a TorchScript program; it was not loaded")
    careful = SimpleNamespace(__name__="careful", Unpickler=_TensorsOnly)
    ours_alone: dict[str, Any] = {} if torch.__version__ < "1.13" else {"weights_only": False}
    torch.load(path, map_location="cpu", pickle_module=careful, **ours_alone)


@contextmanager
def _plain_components_only() -> Iterator[None]:
    resolve, thread = vars(Registrable)["resolve_class_name"].__func__, threading.get_ident()

    def checked(base: Any, name: str) -> Any:
        if threading.get_ident() != thread:
            return resolve(base, name)
        if name not in base.list_available():
            raise ConfigurationError(
                f"{shown(name)} is no registered {base.__name__}; {_NAME_ITS_PACKAGE}"
            )
        found = resolve(base, name)
        if not _PLAIN_COMPONENTS.fullmatch(found[0].__module__):
            raise InputError(
                f"its {shown(name)} could open other files; if you trust it, use `allennlp predict`"
            )
        return found

    with mock.patch.object(Registrable, "resolve_class_name", classmethod(checked)):
        yield
