"""Parquet files and Arrow tables."""
