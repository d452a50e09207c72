"""Finding parameters. Nothing here knows a model by name, or a table by its columns."""
