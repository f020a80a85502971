"""Read files as people really save them, and write them safely."""
