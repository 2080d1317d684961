"""The figures of a game that a formula may name. Each is one record in `table.py`."""

from .base import Function, Origin, Reading, Source, Term, values_of
from .distances import Distance, Divergence, Norm, Penalised
from .table import TERMS, game_values
