"""From a source to rows: a builder for each benchmark, seeded generators, and the Parquet build."""
