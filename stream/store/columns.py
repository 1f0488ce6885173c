"""Column types that hold the same values in SQLite and PostgreSQL."""

from typing import Any

import msgspec
from sqlalchemy import Text, TypeDecorator

_encoder = msgspec.json.Encoder(enc_hook=lambda numpy_value: numpy_value.tolist())


class Json(TypeDecorator[Any]):
    """JSON text that is read back as the given type."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any = Any) -> None:
        super().__init__()
        self.shape = shape
        self._decoder = msgspec.json.Decoder(shape)

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else _encoder.encode(value).decode()

    def process_result_value(self, value: str | None, dialect: Any) -> Any:
        return None if value is None else self._decoder.decode(value)


class UserText(TypeDecorator[str]):
    """Any text. PostgreSQL refuses the NUL character, so a space takes its place."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and value.replace("\0", " ")
