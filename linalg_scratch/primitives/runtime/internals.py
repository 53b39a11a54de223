"""Every use of Numba beyond its public API. Check this file when Numba's version cap is raised."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import caching, cgutils, codegen, compiler
from numba.core.imputils import RefType, iternext_impl
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
lazy from numba.cpython.numbers import complex_mul_impl

__all__ = ["Conversion", "RefType", "cgutils", "dumps", "iternext_impl"]

DOUBLE, FLOAT, INDEX, WORD = ir.DoubleType(), ir.FloatType(), ir.IntType(32), ir.IntType(64)


class _Unfinished(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def compile_for_linking(function: Any, kinds: tuple[Any, ...], options: Any) -> Any:
    """Compile a function only as far as LLVM's intermediate code.

    Numba turns every function into machine code, and does so again inside each caller. A step never
    runs by itself, so the first time is wasted: a third of a first call's wait.
    """
    typing, target = cpu_target.typing_context, cpu_target.target_context
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), dict(options))
    flags.no_compile = True
    library = _Unfinished(target.codegen(), function.__qualname__)
    return compiler.compile_extra(typing, target, function, kinds, None, flags, {}, library)


def declare(function: Any, result_for: Callable[..., Any]) -> None:
    """Type the calls of a function with any number of arguments. None rejects a call."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            arguments = [*map(_plain, arguments)]  # A literal would get a build for every value.
            result = result_for(*arguments)
            return None if result is None else signature(result, *arguments)

    infer_global(function, types.Function(Template))


def _plain(kind: Any) -> Any:
    if type(kind) in (types.Tuple, types.UniTuple):
        return types.Tuple([_plain(item) for item in kind])
    return types.unliteral(kind)


class _Cache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first load its whole compiler, which a finished build does not need."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def set_cache(dispatcher: Any, entries: Callable[[str], Any]) -> None:
    """Keep a kernel's builds in `entries(folder)`, or nowhere if no folder is writable."""
    try:
        store: Any = _Cache(dispatcher.py_func)
    except RuntimeError:
        return
    store._cache_file = entries(store.cache_path)
    dispatcher._cache = store


def set_source(dispatcher: Any, source: Callable[[], Any]) -> None:
    """Compile `source()` in place of the kernel's own function."""
    dispatcher._compiler._get_implementation = lambda arguments, keywords: source()


def on_missing_build(dispatcher: Any, wanted: Callable[[], bool], stand_in: Any) -> None:
    """While it is `wanted`, call `stand_in` for arguments that no build in the cache fits."""
    compile_for, store = dispatcher._compile_for_args, dispatcher._cache

    def is_stored(arguments: Any) -> bool:
        if not isinstance(store, caching.FunctionCache):
            return False
        kinds = tuple(map(dispatcher.typeof_pyval, arguments))
        return store._cache_file.has(store._index_key(kinds, dispatcher.targetctx.codegen()))

    def choose(*arguments: Any) -> Any:
        return stand_in if wanted() and not is_stored(arguments) else compile_for(*arguments)

    dispatcher._compile_for_args = choose


def numbas_complex_product(*lowering: Any) -> Any:
    """Emit Numba's own code for z·w."""
    return complex_mul_impl(*lowering)
