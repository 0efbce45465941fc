"""A model version as a file: tagged components, a card, and checksummed arrays."""
