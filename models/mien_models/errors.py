"""What the models refuse."""


class ModelError(ValueError):
    """A model's file or arrays are damaged, or made for other code."""


class DataError(ValueError):
    """Annotations, a scheme or a protocol cannot be used. The message names the place."""
