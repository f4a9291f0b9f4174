"""Calls a function as trimcheck's protocol asks, for the command and for the package alike."""
