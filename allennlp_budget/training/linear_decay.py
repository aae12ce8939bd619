import torch
from allennlp.common.checks import ConfigurationError
from allennlp.training.learning_rate_schedulers import LearningRateScheduler, PolynomialDecay


@LearningRateScheduler.register("linear_decay")
class LinearDecay(PolynomialDecay):
    """Lowers each learning rate to zero in a straight line.

    Registered as a `LearningRateScheduler` with name "linear_decay". A parameter group may give
    `reach` in place of `lr`: the sum of its rates over the whole run, which is about the furthest
    that Adam can move a parameter. VVD's log α needs the same reach on any amount of data.

    # Parameters

    warm_up : `float`, optional (default = `0.0`)
        The share of the steps in which the rates first rise from zero.
    """

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        num_epochs: int,
        num_steps_per_epoch: int | None,
        warm_up: float = 0.0,
    ) -> None:
        if not 0 <= warm_up < 1:
            raise ConfigurationError(f"warm_up must be at least 0 and below 1, not {warm_up}")
        if not num_steps_per_epoch:
            raise ConfigurationError(
                '"linear_decay" must know the number of batches: with this lazy batch_sampler, '
                "also set the data_loader's batches_per_epoch"
            )
        for group in optimizer.param_groups:
            if "reach" in group:
                group["lr"] = 2 * group["reach"] / (num_epochs * num_steps_per_epoch)
        rising = int(warm_up * num_epochs * num_steps_per_epoch)
        super().__init__(optimizer, num_epochs, num_steps_per_epoch, warmup_steps=rising)
