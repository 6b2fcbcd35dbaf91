"""Datasets as tables, their images, and selections and splits of their rows."""
