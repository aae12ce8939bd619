import torch
from allennlp.modules import Embedding
from allennlp.nn import InitializerApplicator


def initialize(module: torch.nn.Module, initializer: InitializerApplicator | None) -> None:
    """Apply `initializer`, but not to vectors that came from a `pretrained_file`.

    The shipped configs initialise their embeddings, and a user should need only to name a file.
    """
    if initializer is None:
        return
    embeddings = [each for each in module.modules() if isinstance(each, Embedding)]
    pretrained = [(e.weight, e.weight.data.clone()) for e in embeddings if e._pretrained_file]
    initializer(module)
    for weight, vectors in pretrained:
        weight.data.copy_(vectors)
