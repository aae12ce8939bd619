"""The real `allennlp` command, in this process (quick) or in its own (as a user runs it)."""

import json
import logging
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

from tests.corpus import read_lines, write_lines

CONFIGS = Path(__file__).parents[1] / "training_configs"
NARROW_ESIM = {f"model.{each}.hidden_size": 16 for each in ("encoder", "inference_encoder")} | {
    "model.embedder.embedding_dim": 32,
    "model.hidden_dim": 32,
}


def argv(*args):
    words = [json.dumps(arg) if isinstance(arg, dict) else str(arg) for arg in args]
    return ["allennlp", *words, "--include-package", "allennlp_budget"]


@contextmanager
def own_logging():
    """Training points the loggers and the exception hook at its run, which may then be deleted."""
    root = logging.getLogger()
    with (
        mock.patch.object(sys, "excepthook"),
        mock.patch.object(root, "handlers", []),
        mock.patch.object(root, "level", root.level),
        mock.patch.object(logging.getLogger("tqdm"), "handlers", []),
    ):
        yield


def allennlp(*args):
    from allennlp import commands

    with mock.patch.object(sys, "argv", argv(*args)), own_logging():
        commands.main()


def allennlp_process(*args, cwd):
    command = [sys.executable, "-m", *argv(*args)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def export(model, folder, options, valid=(), say=lambda _: None):
    """Export an AllenNLP model that is in memory."""
    from allennlp_budget.export import conversion, run

    engine = model.engine()
    source = run.Source(engine, engine, partial(conversion.convert, model))
    run.export(source, folder, options, valid, say)


def predict_lines(archive_path, folder, lines, *flags):
    path, output = write_lines(folder / "in.jsonl", lines), folder / "out.jsonl"
    allennlp("predict", archive_path, path, "--silent", "--output-file", output, *flags)
    return read_lines(output)
