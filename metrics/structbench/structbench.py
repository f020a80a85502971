"""The entry that `evaluate.load` imports, from a checkout or after `structbench register`."""

from structbench.scoring.metric import Structbench

__all__ = ["Structbench"]
