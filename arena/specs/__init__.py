"""Specs: the one syntax that names games, players and their parts, and the loading of the plugins they name."""

from ..rules import Adversary, Game, Learner
from .building import build
from .describing import describe
from .expansion import expand, files, settled
from .failures import PluginError, Untrusted
from .regions import Between
from .registry import Kind, available, lookup
from .signatures import parameters
from .syntax import Spec, parse

GivenGame = Game | str
GivenLearner = Learner | type[Learner] | str
GivenAdversary = Adversary | type[Adversary] | str
