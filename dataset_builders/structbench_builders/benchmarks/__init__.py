"""One builder for each benchmark, and one for the user's own data."""
