"""A frontier that a test writes by hand."""

from allennlp_budget.inference.frontier import Frontier
from allennlp_budget.schema.frontier_format import StoredFrontier, StoredPolicy, StoredStep


def frontier_with(*steps):
    policy = StoredPolicy([StoredStep(e.stage.name, e.weights, e.threshold) for e in steps], 0, 0)
    stages = {each.stage.name: each.stage for each in steps}
    kinds = {name: stage.stored() for name, stage in stages.items()}
    return Frontier(StoredFrontier(kinds, [policy], [], 0, None, 0), stages)
