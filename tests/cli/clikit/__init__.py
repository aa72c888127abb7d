"""Builders of the files that users give to `headroom`, and a way to run it."""
