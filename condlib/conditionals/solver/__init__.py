"""The fast path for absolute error. Nothing here knows a model by name, or a table's columns."""
