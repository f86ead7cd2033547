"""Operators: the plugin API, and the built-in catalogue, which uses that API and no other."""
