"""Score a language model's structured output."""

from .integrations.trl import make_reward, reward, to_chat
from .scoring.engine import score, score_many
from .scoring.frame import to_dataframe
from .scoring.result import Score
from .scoring.version import VERSION as __version__

__all__ = ["Score", "__version__", "make_reward", "reward", "score", "score_many", "to_chat", "to_dataframe"]
