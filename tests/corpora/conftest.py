import pytest

from allennlp_budget.commands.main import main
from tests.corpus import planted, write_lines


@pytest.fixture(scope="session")
def model(made_once):
    """A linear model of the planted corpus."""

    def train(folder):
        data = write_lines(folder / "a.jsonl", planted(200, seed=0))
        assert main(["train", data, "-o", str(folder / "run"), "--linear"]) == 0

    return made_once("linear", train) / "run"
