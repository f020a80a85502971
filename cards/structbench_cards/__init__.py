"""The cards of the dataset and of the metric, filled from a build's manifest."""
