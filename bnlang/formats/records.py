"""Typed records to and from JSON values. Reading builds only the types that the annotations name."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

Reader = Callable[[Any], Any]


def to_json(record: Any) -> dict[str, Any]:
    """For `json.dumps(default=...)`, which writes tuples as lists by itself."""
    fields = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return {"type": type(record).__name__, **fields}


@cache
def reader(hint: Any) -> Reader:
    """A function from a JSON value to the type, which raises ValueError or TypeError if the value does not fit."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return lambda value: _first_fit(arguments, value)
    if origin is Literal:
        return lambda value: arguments[arguments.index(value)]
    if origin is Mapping:
        read = reader(arguments[1])
        return lambda value: {key: read(item) for key, item in _exactly(dict, value).items()}
    if origin is tuple and arguments[-1] is ...:
        read = reader(arguments[0])
        return lambda value: tuple(map(read, _exactly(list, value)))
    if origin is tuple or issubclass(hint, tuple):
        build, readers = (tuple, arguments) if origin else (hint._make, get_type_hints(hint).values())
        readers = tuple(map(reader, readers))
        return lambda value: build([read(item) for read, item in zip(readers, _exactly(list, value), strict=True)])
    if dataclasses.is_dataclass(hint):
        fields = {name: reader(field) for name, field in get_type_hints(hint).items()}
        return lambda value: _record(hint, fields, _exactly(dict, value))
    return _number if hint is float else _text if hint is str else lambda value: _exactly(hint, value)


def _exactly(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise ValueError(f"expected {kind.__name__}, found {type(value).__name__}")
    return value


def _text(value: Any) -> Any:
    _exactly(str, value).encode()  # JSON can spell half of a surrogate pair, which no file can hold
    return value


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError("a number is not finite")
    return float(value)


def _first_fit(hints: tuple[Any, ...], value: Any) -> Any:
    for hint in hints[:-1]:
        with suppress(ValueError, TypeError):
            return reader(hint)(value)
    return reader(hints[-1])(value)


def _record(kind: Any, fields: Mapping[str, Reader], value: dict[str, Any]) -> Any:
    if value.get("type") != kind.__name__ or not value.keys() - {"type"} <= fields.keys():
        raise ValueError(f"expected the fields of {kind.__name__}")
    return kind(**{name: fields[name](item) for name, item in value.items() if name != "type"})
