"""From a reply and a row to a score.

This package is uploaded as the Hub metric, whose loader takes only flat modules: keep it free of sub-packages, data
files and imports from the rest of structbench, and import siblings as `from .module import name`.
"""
