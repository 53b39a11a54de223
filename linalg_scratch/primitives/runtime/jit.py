"""The one home of compile flags, and the two kinds of compiled function.

A `@kernel` can be called from Python and may allocate. It is cached on disk and releases the
GIL. A `@step` is a part of a kernel: it is inlined into its caller and allocates nothing, so
it pays for no reference counts. Called from Python, a step is the plain function you read.
"""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import lower_builtin

from . import cache, internals, interpreter
from .emulation import multiply_add
from .fusion import fused

Emit = Callable[[Any, Any, Sequence[Any]], Any]
Builds = Callable[..., Any]
Rule = Callable[..., tuple[Any, Emit] | None]

COMPILING = not numba.config.DISABLE_JIT

# The flags are always given, because a callee would otherwise inherit them from its first caller.
_FLAGS: dict[str, Any] = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[F: Callable[..., Any]](function: F, allocates: bool = True) -> F:
    """Compile a function that Python may call."""
    compiled = numba.njit(nogil=True, _nrt=allocates, forceinline=False, **_FLAGS)(function)
    if COMPILING:
        internals.set_cache(compiled, functools.partial(cache.Entries, function))
        internals.set_source(compiled, functools.partial(fused, function))
        stand_in = functools.partial(interpreter.interpret, compiled)
        internals.on_missing_build(compiled, interpreter.is_patient, stand_in)
        interpreter.register(compiled, functools.partial(interpreter.plain, function))
    return cast(F, compiled)


def kernel_without_buffers[F: Callable[..., Any]](function: F) -> F:
    """Like `kernel`, for a short function that allocates nothing and so counts no references."""
    return kernel(function, allocates=False)


def interruptible[F: Callable[..., Any]](function: F) -> F:
    """For Python's calls to a kernel that returns a tuple with arrays in it.

    Numba turns a Ctrl-C that arrives during such a kernel into a SystemError. This turns it back.
    """

    @functools.wraps(function, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except SystemError as error:
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise

    return cast(F, call)


def step[F: Callable[..., Any]](function: F, allocates: bool = False) -> F:
    """Let kernels call a function that allocates nothing."""
    native(function)(functools.partial(_call, inner(function, allocates=allocates)))
    interpreter.register(function, functools.partial(interpreter.plain, function))
    return function


def step_with_buffers[F: Callable[..., Any]](function: F) -> F:
    """Like `step`, for a function that allocates."""
    return step(function, allocates=True)


def by_class(kernels: dict[type, Any], otherwise: Any = None) -> Callable[..., Any]:
    """One function for several kernels, chosen by the named tuple that is its second argument."""

    def choose(team: Any, form: Any, *arguments: Any) -> Any:
        return kernels.get(type(form), otherwise)(team, form, *arguments)

    def choose_twin(team: Any, form: Any, *arguments: Any) -> Any:
        return interpreter.twin_of(kernels.get(type(form), otherwise))(team, form, *arguments)

    def build(*kinds: Any) -> Any:
        chosen = kernels.get(kinds[1].instance_class, otherwise)
        chosen.compile(kinds)
        return chosen.overloads[kinds]

    native(choose)(functools.partial(_call, build))
    interpreter.register(choose, lambda: choose_twin)
    return choose


def _call(builds: Builds, *argument_types: Any) -> tuple[Any, Emit]:
    build = builds(*argument_types)

    def emit(context: Any, builder: Any, arguments: Sequence[Any]) -> Any:
        context.add_linking_libs([build.library])
        return context.call_internal(builder, build.fndesc, build.signature, arguments)

    return build.signature.return_type, emit


def inner(function: Callable[..., Any], *, allocates: bool) -> Builds:
    """The builds of a function that only compiled code calls, by their argument types."""
    flags = _FLAGS | {"no_cpython_wrapper": True, "forceinline": True, "_nrt": allocates}
    flags["nopython"] = True
    cache.source_text(Path(function.__code__.co_filename))  # Now, before anyone edits it.
    return functools.cache(
        lambda *kinds: internals.compile_for_linking(fused(function), kinds, flags)
    )


def native(function: Any, *patterns: tuple[Any, ...]) -> Callable[[Rule], Rule]:
    """Teach kernels a function or operator by a rule that emits its code directly.

    The rule takes the argument types and returns the result type with an
    `emit(context, builder, arguments)`, or None where it does not apply. An operator that
    Numba already knows names the `patterns` of argument types that the rule takes over.
    """

    def register(rule: Rule) -> Rule:
        def result_for(*kinds: Any) -> Any:
            matches = (all(map(isinstance, kinds, pattern, strict=False)) for pattern in patterns)
            found = rule(*kinds) if not patterns or any(matches) else None
            return found and found[0]

        def lower(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
            _, emit = cast(tuple[Any, Emit], rule(*call.args))
            return emit(context, builder, arguments)

        internals.declare(function, result_for)
        for pattern in patterns or [(numba.types.VarArg(numba.types.Any),)]:
            lower_builtin(function, *pattern)(lower)
        return rule

    return register


@native(multiply_add, (numba.types.Integer,) * 3)
def _multiply_add_indices(*kinds: Any) -> tuple[Any, Emit]:
    def emit(context: Any, builder: Any, values: Sequence[Any]) -> Any:
        pairs = zip(values, kinds, strict=True)
        a, b, c = (context.cast(builder, *pair, numba.types.int64) for pair in pairs)
        return builder.add(builder.mul(a, b, flags=["nsw"]), c, flags=["nsw"])

    return numba.types.int64, emit
