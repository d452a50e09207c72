"""Figures. Each function draws tables that it is given, and returns the figure."""
