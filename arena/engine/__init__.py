"""Plays games: the history of the moves, the referee, each player's steps and the one loop."""

from .live import LiveLearner
from .match import Loop, Match
from .players import Stream, Streams, enter, guarantees_of, stream
from .script import Script, Scripted
