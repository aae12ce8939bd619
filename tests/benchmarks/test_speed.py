import pytest

from benchmarks import ROOT
from benchmarks.harness.contender import Contender
from benchmarks.speed.fresh import each_alone, within_limit
from benchmarks.speed.launch import in_fresh_process


@pytest.fixture
def checkout(tmp_path):
    """A package that answers at once, but hangs on a long text."""
    (tmp_path / "allennlp_budget/core").mkdir(parents=True)
    (tmp_path / "allennlp_budget/core/words.py").write_text("split_words = None")
    (tmp_path / "allennlp_budget/__init__.py").write_text(
        "import time, types\n"
        "def predict(texts, *args, **kwargs):\n"
        "    time.sleep(60 if len(texts[0]) > 100 else 0.002)\n"
        "    return []\n"
        "load = lambda *args: types.SimpleNamespace(predict=predict)\n"
    )
    return tmp_path


def test_another_checkout_is_the_one_that_runs(checkout):
    _, seconds = in_fresh_process(
        each_alone, Contender("ours", ROOT), ["a", "b"], checkout=checkout
    )
    assert len(seconds) == 2
    assert min(seconds) >= 0.002


def test_a_text_that_hangs_is_stopped_and_earlier_times_are_kept(checkout):
    args = Contender("ours", ROOT), ["a", "a" * 200, "b"], 1
    cost, seconds = in_fresh_process(within_limit, *args, checkout=checkout)
    assert len(seconds) == 1
    assert cost.seconds < 30


def test_a_crash_is_not_taken_for_a_time_limit(checkout):
    (checkout / "allennlp_budget/core/words.py").write_text("1 / 0")
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        in_fresh_process(within_limit, None, ["a"], 1, checkout=checkout)
