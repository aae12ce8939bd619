import os
from pathlib import Path

from allennlp_budget.core.budget import checked_count
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.locating import archive_at, is_export
from allennlp_budget.quiet import import_plugin


def open_engine(model: str | os.PathLike[str], threads: int | None = None) -> Engine:
    """Only an archive needs torch, and only an export ONNX Runtime."""
    path = Path(model).expanduser()
    threads = None if threads is None else checked_count(threads, "threads")
    if is_export(path):
        from allennlp_budget.inference.exported import load_engine

        engine, threads = load_engine(path), threads or _cores()
    else:
        path = archive_at(path)
        import_plugin()
        from allennlp_budget.components.archive import model_in
        from allennlp_budget.components.predictors.engine import engine_of

        engine = engine_of(model_in(path))
    if threads is not None:
        engine.use_threads(threads)
    return engine


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
