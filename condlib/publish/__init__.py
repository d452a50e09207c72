"""Running notebooks, saving safely, the look of figures, and the paper."""
