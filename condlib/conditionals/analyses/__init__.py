"""The questions that the notebooks ask, as functions from tidy tables to tidy tables."""
