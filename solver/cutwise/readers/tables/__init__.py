"""Tables in text or Parquet: edge lists and label files."""
