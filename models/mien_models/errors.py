"""What the models refuse."""


class ModelError(ValueError):
    """A model's file or arrays are damaged, or made for other code."""


class DataError(ValueError):
    """Annotations, a scheme or a protocol cannot be used. The message names the place."""


class PhotoRefused(ValueError):
    """A photo holds no face that can be used. `code` is stable, and `detail` says what to do."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
