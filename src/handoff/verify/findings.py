"""What a check reports."""

from typing import Literal

from msgspec import Struct

Level = Literal["error", "warning"]


class Finding(Struct):
    rule: str
    level: Level
    line: int
    message: str
