"""Open a built dataset, and make rows."""
