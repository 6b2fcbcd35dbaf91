"""Metrics, thresholds, intervals and the leakage audit."""
