"""A frontier that a test writes by hand."""

from allennlp_budget.schema.frontier_format import StoredFrontier, StoredPolicy, StoredStep


def policies_with(*steps):
    policy = StoredPolicy([StoredStep(e.stage.name, e.weights, e.threshold) for e in steps], 0, 0)
    kinds = {each.stage.name: each.stage.stored() for each in steps}
    return StoredFrontier(kinds, [policy], [], 0, None, 0)
