"""`vf-eval structbench-taskset`. verifiers finds a taskset only by the name of a top-level module."""

from structbench.integrations.verifiers import StructbenchConfig, StructbenchEnv, StructbenchTaskset

__all__ = ["StructbenchConfig", "StructbenchEnv", "StructbenchTaskset"]
