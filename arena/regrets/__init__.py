"""Notions of regret: which difference of losses a bound is about."""

from .base import External, Limit, Regret, Witness, Worst
from .dynamic import Dynamic
from .interval import IntervalRegret
from .quantile import Quantile
from .swaps import Internal, Swap

REGRETS: dict[str, type[Regret]] = {
    "external": External,
    "internal": Internal,
    "swap": Swap,
    "interval": IntervalRegret,
    "dynamic": Dynamic,
    "quantile": Quantile,
}
