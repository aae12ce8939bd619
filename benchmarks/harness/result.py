"""One measured table, and its file under `results/`."""

import json
import platform
import re
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from allennlp_budget.atomic import atomic_path
from benchmarks import ROOT

RESULTS = ROOT / "benchmarks" / "results"

Rows = dict[str, dict[str, Any]]
"""A row's name → a figure's name → its value. `columns.py` says how each figure is shown."""


@dataclass(frozen=True)
class Result:
    title: str
    commit: str
    version: str
    processor: str
    part: str
    seeds: list[int]
    libraries: dict[str, str]
    models_from: list[str]
    """The commits that trained or exported the models, where they are known."""
    rows: Rows = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Result":
        return cls(**json.loads(path.read_bytes()))

    def write(self, path: Path) -> None:
        """With a line for each row, so that a diff shows which figures moved."""
        about = [_line(key, value, 2) for key, value in vars(self).items() if key != "rows"]
        rows = ",\n".join(_line(name, figures, 4) for name, figures in self.rows.items())
        text = ",\n".join([*about, f'  "rows": {{\n{rows}\n  }}'])
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as scratch:
            scratch.write_text(f"{{\n{text}\n}}\n", encoding="utf-8")


def processor(cuda_device: int = -1) -> str:
    """Name the CPU, or the GPU with that number."""
    if cuda_device >= 0:
        import torch

        return str(torch.cuda.get_device_name(cuda_device))
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    return str(names[0]) if names else platform.machine()


def libraries() -> dict[str, str]:
    return {name: metadata.version(name) for name in ("torch", "onnxruntime", "numpy")}


def _line(key: str, value: object, indent: int) -> str:
    rounded = json.loads(json.dumps(value), parse_float=lambda each: float(f"{float(each):.7g}"))
    return " " * indent + json.dumps({key: rounded}, ensure_ascii=False)[1:-1]
