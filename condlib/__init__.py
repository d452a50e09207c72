"""Models of conditional reasoning and concept learning, and the tools to compare them."""
