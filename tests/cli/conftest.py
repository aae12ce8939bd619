import pytest
import torch

from allennlp_budget.commands.main import main


@pytest.fixture
def run(capsys):
    """Run `allennlp-budget` here. Gives its standard output, and keeps the rest in `run.errors`."""

    def command(*args, status=0):
        code = main(list(map(str, args)))
        output, command.errors = capsys.readouterr()
        assert code == status, command.errors
        return output

    threads = torch.get_num_threads()
    yield command
    torch.set_num_threads(threads)
