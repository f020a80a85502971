"""Checks a schema against constrained decoders."""
