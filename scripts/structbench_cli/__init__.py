"""The `structbench` command."""
