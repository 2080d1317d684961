"""The game's type, for annotations alone. A game is made of comparators, so they can't import it when they run."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..rules.game import Game as GameLike  # noqa: F401
else:
    GameLike = object
