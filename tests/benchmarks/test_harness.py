import os
import sys
from argparse import ArgumentParser

import pytest

from benchmarks.harness.cache import Cache
from benchmarks.harness.result import Result
from benchmarks.harness.run import Table, main
from benchmarks.harness.timing import process_cost


def test_a_cached_folder_is_remade_only_on_request_or_when_its_source_is_newer(tmp_path):
    source, made = tmp_path / "source", []
    source.touch()

    def make(path):
        made.append(path)
        path.mkdir()
        (path / "file").touch()

    def count(cache):
        for _ in range(2):
            cache.file("exports", "a", make, [source])
        return len(made)

    assert count(Cache(tmp_path)) == 1
    assert count(Cache(tmp_path, ["peers"])) == 1
    assert count(Cache(tmp_path, ["exports"])) == 2
    os.utime(tmp_path / "exports/a.commit", (0, 0))
    assert count(Cache(tmp_path)) == 3


def test_a_failure_leaves_nothing_in_the_cache(tmp_path):
    with pytest.raises(ZeroDivisionError):
        Cache(tmp_path).file("peers", "a", lambda path: path.write_text("half") / 0)
    assert not list((tmp_path / "peers").iterdir())


def test_a_result_says_where_it_came_from(tmp_path, monkeypatch, capsys):
    flags = "--data", "sst", "--part", "validation", "--cache", str(tmp_path)
    monkeypatch.setattr(sys, "argv", ["benchmark", *flags])
    table = Table(lambda run: {run.data: {"accuracy": 87.25}}, ["imdb", "sst"], [3])
    main("trial", {"a": table}, ArgumentParser())
    [path] = (tmp_path / "validation/trial").iterdir()
    result = Result.read(path)
    assert (result.part, result.seeds) == ("validation", [3])
    assert result.rows == {"sst": {"accuracy": 87.25}}
    assert result.processor in capsys.readouterr().out


def test_a_process_is_charged_with_its_own_memory_alone():
    small, large = (process_cost(sys.executable, "-c", f"b'a' * {n}") for n in (1, 10**8))
    assert small.peak_mb < 50 < 100 < large.peak_mb
