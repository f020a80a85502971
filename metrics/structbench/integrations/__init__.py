"""Thin layers over `score` for trainers and harnesses. Each needs its own extra."""
