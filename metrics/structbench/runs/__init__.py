"""From files of replies to results, and from results to comparisons."""
