"""scikit-learn estimators over `corrface.correlation`."""
