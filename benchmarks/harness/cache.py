"""Files that are slow to make, kept so that a rerun resumes."""

import json
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from allennlp_budget.atomic import atomic_path
from benchmarks import ROOT

KINDS = "data", "archives", "exports", "peers", "scores"
_CODE = ".py", ".pyx", ".so", ".pyd"


@dataclass
class Cache:
    """A change of code remakes only the scores, since a training can take an hour.

    So each file's commit is kept, and a result names the commits that its files came from.
    """

    folder: Path
    redo: Iterable[str] = ()
    """The kinds to make again."""
    commits: set[str] = field(default_factory=set)
    """Those of the archives and exports that were asked for."""
    _made: set[Path] = field(default_factory=set)

    def file(
        self, kind: str, name: str, make: Callable[[Path], object], needs: Iterable[Path] = ()
    ) -> Path:
        """A file or folder, which `make` writes unless it is there and newer than `needs`."""
        path = self.folder / kind / re.sub(r"[^\w.]+", "-", name).strip("-")
        stamp = path.with_name(f"{path.name}.commit")
        is_current = path.exists() and stamp.exists()
        is_current = is_current and all(e.stat().st_mtime <= stamp.stat().st_mtime for e in needs)
        if not is_current or (kind in self.redo and path not in self._made):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_path(path) as scratch:
                make(scratch)
                if path.is_dir():  # A folder cannot replace one that has files.
                    shutil.rmtree(path)
            stamp.write_text(commit(), encoding="utf-8")
            self._made.add(path)
        if kind in ("archives", "exports"):
            self.commits.add(stamp.read_text(encoding="utf-8"))
        return path

    def score(self, name: str, measure: Callable[[], Any], model: Path) -> Any:
        """What `measure` gives, kept until the model or the package changes. Never a time."""
        package = (ROOT / "allennlp_budget").rglob("*")
        code = [] if model.parent.name == "peers" else [e for e in package if e.suffix in _CODE]
        path = self.file(
            "scores",
            f"{model.relative_to(self.folder)} {name}.json",
            lambda scratch: scratch.write_text(json.dumps(measure()), encoding="utf-8"),
            [model, *code],
        )
        return json.loads(path.read_bytes())


def commit(checkout: Path = ROOT) -> str:
    """The checkout's commit, with a plus if the package has changed since."""

    def git(*args: str) -> str:
        return subprocess.run(["git", *args], cwd=checkout, capture_output=True, text=True).stdout

    name = git("rev-parse", "--short", "HEAD").strip() or "unknown"
    return name + "+" * bool(git("status", "--porcelain", "allennlp_budget"))
