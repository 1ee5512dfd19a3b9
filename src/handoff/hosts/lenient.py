"""Decoding that survives a host's change of format: a field of an unexpected type is dropped, and the rest is kept."""

from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from msgspec import Struct, ValidationError, json, structs

Record = TypeVar("Record")


def decoder(kind: type[Record]) -> Callable[[bytes], Record]:
    strict = json.Decoder(kind).decode

    def decode(data: bytes) -> Record:
        try:
            return strict(data)
        except ValidationError:
            return strict(json.encode(next(iter(_fitting(json.decode(data), kind)), None)))

    return decode


def _fitting(value: Any, kind: Any) -> list[Any]:
    """`value` without the parts that do not fit `kind`, in a list that is empty if nothing of it fits."""
    for option in get_args(kind) if isinstance(kind, UnionType) else [kind]:
        if isinstance(value, list) and get_origin(option) is list:
            return [[kept for item in value for kept in _fitting(item, get_args(option)[0])]]
        if isinstance(value, dict) and isinstance(option, type) and issubclass(option, Struct):
            known = _fields(option)
            return [{key: kept for key in value if key in known for kept in _fitting(value[key], known[key])}]
    try:
        json.decode(json.encode(value), type=kind)
    except ValidationError:
        return []
    return [value]


@cache
def _fields(kind: type[Struct]) -> dict[str, Any]:
    return {field.encode_name: field.type for field in structs.fields(kind)}
