"""Read files as people really save them."""
