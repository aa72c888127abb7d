"""The parts of tools/package."""
