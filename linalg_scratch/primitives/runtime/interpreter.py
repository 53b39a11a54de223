"""Running a kernel in plain Python, while that is quicker than compiling it.

A hand-sized problem takes milliseconds so, where the compiler takes seconds. The bits are the same
either way (see `fusion.py`), so it is only ever a question of time. A process turns to the compiler
for good at its first large or float32 array, once it has interpreted for `_PATIENCE`, or when it
repeats itself, as a timing loop does.
"""

import os
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ...trace import FIRST_STEP, is_tape
from .emulation import multiply_add
from .fusion import fused
from .target import FUSES

_PATIENCE = 2.0  # Seconds.
_MOST_ENTRIES = 4096  # Of any one array.
_NOTICEABLE = 1e-3  # Quicker calls repeat within a single solve.

_recipes: dict[int, Callable[[], Any]] = {}
_history: list[int] = []
_seconds_left = _PATIENCE if FUSES and not os.environ.get("LINALG_SCRATCH_COMPILE") else 0.0
_deadline = 0.0


def always_compile() -> None:
    """Interpret nothing from now on."""
    global _seconds_left
    _seconds_left = 0.0


def is_patient() -> bool:
    """Whether kernels may still be interpreted."""
    return _seconds_left > 0


def register(compiled: Any, recipe: Callable[[], Any]) -> None:
    """Say how to make the twin that stands in for a kernel or a step."""
    _recipes[id(compiled)] = cache(lambda compiled=compiled: recipe())  # It keeps its id.


def twin_of(thing: Any) -> Any:
    """What stands in for this, which is itself unless it is compiled."""
    return _recipes[id(thing)]() if id(thing) in _recipes else thing


def plain(function: Any) -> Any:
    """The function as it is compiled, but calling twins."""
    twin = fused(function, interpreted=True)
    scope, names = twin.__globals__, twin.__code__.co_names
    for name in scope.keys() & names:
        if isinstance(module := scope[name], ModuleType):
            used = filter(partial(hasattr, module), names)
            scope[name] = SimpleNamespace(**{x: twin_of(getattr(module, x)) for x in used})
        else:
            scope[name] = twin_of(scope[name])
    scope["_multiply_add_"] = _multiply_add_in_time
    return twin


def _multiply_add_in_time(a: Any, b: Any, c: Any) -> Any:
    if time.perf_counter() > _deadline:
        raise TimeoutError
    return multiply_add(a, b, c)


def interpret(kernel: Any, *arguments: Any) -> Any:
    """Call the kernel's twin. If that cannot finish, undo what it wrote and compile after all."""
    global _deadline, _seconds_left
    arrays = [x[:FIRST_STEP] if is_tape(x) else x for x in _arrays_in(arguments)]
    if all(x.size <= _MOST_ENTRIES and x.dtype.char not in "efF" for x in arrays):
        saved = [(array, array.copy()) for array in arrays if array.flags.writeable]
        twin, start = twin_of(kernel), time.perf_counter()
        _deadline = start + _seconds_left
        try:
            with np.errstate(all="ignore"):
                result = _as_python(twin(*arguments))
        except TimeoutError, ArithmeticError, ValueError:  # Python's floats raise for infinity.
            for array, before in saved:
                array[...] = before
        else:
            _seconds_left -= (spent := time.perf_counter() - start)
            if spent > _NOTICEABLE and _repeats((kernel, *(array.tobytes() for array in arrays))):
                always_compile()
            return result
    always_compile()
    return kernel(*arguments)


def _arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, np.ndarray):
        yield value
    for item in value if isinstance(value, tuple) else ():
        yield from _arrays_in(item)


def _as_python(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_as_python, value))
    return value.item() if isinstance(value, np.generic) else value


def _repeats(call: tuple[Any, ...]) -> bool:
    """Note a call. Has the same series of calls now been made three times in a row?"""
    _history.append(hash(call))
    periods = range(1, min(len(_history) // 3, 20) + 1)
    return any(_history[-3 * period :] == _history[-period:] * 3 for period in periods)
