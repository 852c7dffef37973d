"""From Python's arguments to C's. ctypes would wrap a large integer and cut a string at a NUL."""

from __future__ import annotations

import operator
import os
from typing import Any, Iterable, Mapping, Optional, Sequence, SupportsIndex, TypeVar, Union

from . import _structs as c
from ._errors import InvalidError

Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Options = Optional[Union[str, Mapping[str, object]]]
Integers = Iterable[SupportsIndex]

_T = TypeVar("_T")


def _without_nul(encoded: bytes, given: object) -> bytes:
    if 0 in encoded:
        raise InvalidError(f"{given!r} holds a NUL character")
    return encoded


def c_path(path: Path) -> bytes:
    return _without_nul(os.fsencode(path), path)


def c_text(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, found {text!r}")
    return _without_nul(text.encode(), text)


def c_options(options: Options) -> bytes:
    if options is None or isinstance(options, str):
        return c_path(options or "")
    return c_path(",".join(f"{key}={_setting(value)}" for key, value in options.items()))


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    text = os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)
    if '"' in text:
        raise InvalidError(f"an option's value cannot hold a double quote: {text!r}")
    return f'"{text}"' if "," in text else text


def c_integer(number: SupportsIndex, what: str, bits: int = 64) -> int:
    try:
        value = operator.index(number)
    except TypeError:
        raise TypeError(f"{what}: expected an integer, found {number!r}") from None
    if value.bit_length() >= bits:
        raise InvalidError(f"{what}: {value} is too large")
    return value


def c_step(step: SupportsIndex | None) -> int:
    """None picks the latest. -1 would do so in C, but here suggests that -2 is the one before."""
    if step is None:
        return c.LATEST
    if c_integer(step, "step") < 0:
        raise InvalidError(f"step {step} is negative; leave it out to get the latest")
    return operator.index(step)


def c_integers(numbers: Integers, what: str, ndim: int | None = None,
               bits: int = 64) -> tuple[int, ...]:
    """One integer for each dimension."""
    if not hasattr(numbers, "__iter__"):
        raise TypeError(f"{what}: expected one integer for each dimension, found {numbers!r}")
    values: tuple[Any, ...] = tuple(numbers)
    for value in values:
        if type(value) is not int or value.bit_length() >= bits:
            values = tuple(c_integer(number, what, bits) for number in values)
            break
    check_length(values, what, len(values) if ndim is None else ndim)
    return values


def check_length(values: Sequence[object], what: str, ndim: int) -> None:
    if ndim > c.MAX_DIMS:
        raise InvalidError(f"{ndim} dimensions are more than the limit of {c.MAX_DIMS}")
    if len(values) != ndim:
        raise InvalidError(f"{what} is {values}, but there are {ndim} dimensions")


def choose(choices: Mapping[str, _T], word: str, what: str) -> _T:
    if word not in choices:
        raise InvalidError(f"{what} is {word!r}; the choices are {', '.join(map(repr, choices))}")
    return choices[word]
