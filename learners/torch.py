import numpy as np

from arena.errors import InputError
from arena.kernels import Array

from ._optimiser import Optimiser, library, member


class Torch(Optimiser):
    """Enters an optimiser of PyTorch, with each step projected on the domain. It states no guarantee.

    `optimiser` is a class of your own, or the name of one in `torch.optim`, as in `torch(Adam, lr=0.1)`. It is called
    with the other arguments. It starts at the centre, and works in PyTorch's default precision.

    Tuning: the optimiser's own.
    """

    def __init__(self, optimiser: str | type, **options: object) -> None:
        self.optimiser, self.options = optimiser, options

    def begin(self, point: Array) -> None:
        torch, kind = library("torch"), member("torch.optim", self.optimiser)
        if not (isinstance(kind, type) and issubclass(kind, torch.optim.Optimizer)):
            raise InputError(f"{self.optimiser} is not a PyTorch optimiser")
        self.parameter = torch.tensor(point.tolist(), requires_grad=True)
        try:
            self.made = kind([self.parameter], **self.options)
        except (TypeError, ValueError) as error:
            raise InputError(f"{kind.__name__} can't be made: {error}") from None
        if hasattr(self.made, "train"):  # schedule-free optimisers take no step until it is called
            self.made.train()

    def step(self, gradient: Array) -> Array:
        self.parameter.grad = self.parameter.new_tensor(gradient)
        self.made.step()
        return np.array(self.parameter.tolist())

    def move_to(self, point: Array) -> Array:
        self.parameter.data.copy_(self.parameter.new_tensor(point))
        return np.array(self.parameter.tolist())
