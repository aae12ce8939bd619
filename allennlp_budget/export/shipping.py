"""The folder that `allennlp-budget train` leaves: the whole model, unrounded, without torch."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.errors import InputError
from allennlp_budget.export.conversion import convert
from allennlp_budget.export.converted import FLOAT
from allennlp_budget.export.pruning import is_plain, unpruned
from allennlp_budget.export.run import write_export
from allennlp_budget.schema.records import Record

logger = logging.getLogger(__name__)


def ship(model: BudgetedModel, folder: Path, valid: Sequence[Record]) -> bool:
    """Write the folder, and say so, unless some part of the model runs only on torch.

    It answers as the archive does, so the archive's certificate is its own.
    """
    source = model.engine()
    if not all(map(is_plain, source.dials.scorers.values())):
        return False
    try:
        converted = convert(model, unpruned(source), FLOAT, valid, logger.info)
        write_export(folder, replace(converted.model, policies=source.policies), converted)
    except InputError as error:
        logger.info("The model will run from its archive: %s", error)
        return False
    return True
