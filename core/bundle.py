"""A model as a tree of plain values and flat arrays, which is all that is ever stored."""

import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, Union

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import require
from wordprior.core.errors import MalformedModelError

Class = TypeVar("Class", bound=type)

_CLASSES: dict[str, Any] = {}
_NAMES: dict[type, str] = {}


def stored(name: str) -> Callable[[Class], Class]:
    """Lets a dataclass or NamedTuple be stored under a name that outlives refactoring.

    Its fields may be arrays, other stored classes, plain values, and lists, tuples and str-keyed dicts of those.
    If it has a `check` method, that must refuse any contents that could send a kernel out of bounds.
    """

    def register(cls: Class) -> Class:
        assert name not in _CLASSES, f"two classes are stored as {name!r}"
        _CLASSES[name], _NAMES[cls] = cls, name
        return cls

    return register


@cache
def _field_types(cls: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(cls, include_extras=True)
    names = [field.name for field in fields(cls) if field.init] if is_dataclass(cls) else cls._fields
    return {name: hints[name] for name in names}


def flatten(model: object) -> tuple[Any, list[NDArray[Any]]]:
    """A JSON tree, and the arrays to which it refers by position. An array used twice is listed once."""
    arrays: dict[int, tuple[int, NDArray[Any]]] = {}
    return _encode(model, arrays), [array for _, array in arrays.values()]


def _encode(value: Any, arrays: dict[int, tuple[int, NDArray[Any]]]) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": arrays.setdefault(id(value), (len(arrays), value))[0]}
    if type(value) in _NAMES:
        members = {name: _encode(getattr(value, name), arrays) for name in _field_types(value.__class__)}
        return {"class": _NAMES[type(value)], "fields": members}
    if isinstance(value, dict):
        return {"fields": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def rebuild(tree: Any, arrays: Sequence[NDArray[Any]], *, trusted: bool = False) -> Any:
    """The model that `flatten` took apart, true to its annotations. Unless trusted, its `check`s run too."""
    try:
        return _Decoder(arrays, trusted).decode_class(tree, object)
    except MalformedModelError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise MalformedModelError(f"The model is malformed: {type(error).__name__}: {error}.") from error


@dataclass
class _Decoder:
    """Closures that call each other would be a cycle, and would keep the arrays' file mapped after its model."""

    arrays: Sequence[NDArray[Any]]
    trusted: bool

    def decode(self, node: Any, hint: Any, dimensions: int = 1) -> Any:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin is Annotated:
            return self.decode(node, arguments[0], arguments[1])
        if origin in (Union, types.UnionType):
            return self.decode_union(node, arguments)
        if origin is np.ndarray:
            array = self.arrays[node["array"]]
            require(array.dtype == typing.get_args(arguments[1])[0] and array.ndim == dimensions, "an array's type")
            return array
        if origin in (list, tuple):
            require(isinstance(node, list), "a list is missing")
            hints = arguments if origin is tuple and arguments[-1] is not ... else arguments[:1] * len(node)
            return origin(self.decode(*pair) for pair in zip(node, hints, strict=True))
        if origin is dict:
            return {key: self.decode(item, arguments[1]) for key, item in node["fields"].items()}
        if origin is Literal:
            require(node in arguments, f"a value is not one of {arguments}")
            return node
        if isinstance(node, dict):
            return self.decode_class(node, hint)
        value = float(node) if hint is float and type(node) is int else node
        require(type(value) is hint and (hint is not int or abs(value) < 2**63), f"a value is not of type {hint}")
        return value

    def decode_union(self, node: Any, hints: tuple[Any, ...]) -> Any:
        if node is None and types.NoneType in hints:
            return None
        *others, last = (hint for hint in hints if hint is not types.NoneType)
        found = _CLASSES[node["class"]] if others else last
        return self.decode(node, next((hint for hint in others if issubclass(found, hint)), last))

    def decode_class(self, node: dict[str, Any], hint: type) -> Any:
        cls = _CLASSES[node["class"]]
        require(issubclass(cls, hint), f"a {node['class']} is out of place")
        value = cls(**{name: self.decode(node["fields"][name], hint) for name, hint in _field_types(cls).items()})
        if not self.trusted and hasattr(value, "check"):
            value.check()
        return value
