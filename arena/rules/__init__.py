"""What a game is, the players' protocols, guarantees and transcripts."""

from .game import Game
from .guarantee import Bound, Guarantee, Lemma
from .parts import Rules
from .players import Adversary, Feedback, Fork, Learner, Player, View
from .transcript import Transcript
