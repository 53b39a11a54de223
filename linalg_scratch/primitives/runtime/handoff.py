"""How a kernel hands parts of its work to other threads in under a microsecond.

A team is a small array, the board. The thread that runs the algorithm posts a function and its
arguments there. Helper i, waiting in `serve`, claims part i. The poster takes every part that
is still unclaimed, so a helper that is late, or never comes, changes the time but not the result.
"""

import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Concatenate

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from . import interpreter
from .internals import INDEX, WORD, cgutils
from .jit import inner, kernel, native, step

Team = NDArray[np.int64]

# Places on the board. Those that different threads write lie on different cache lines.
SIZE, CANCELLED, FAILED = 0, 1, 2
_ROUND, _TASK, _ARGUMENTS = 16, 17, 18
_FINISHED = 32
_CLAIMS, _CLAIM_STRIDE = 48, 16
_ROUND_STRIDE = 1024  # A round is announced as its number times this, plus its count of parts.
_SPINS_BEFORE_YIELDING, _SPINS_BEFORE_SLEEPING = 2000, 8000
_NAP, _LONGEST_NAP = 10, 20_000  # In µs. Naps grow, so a helper is late by little of its wait.
_TASK_TYPE = ir.FunctionType(WORD, [WORD, WORD, WORD])


def new_board(size: int) -> Team:
    """The board of a team of `size` threads."""
    board = np.zeros(_CLAIMS + _CLAIM_STRIDE * size, np.int64)
    board[SIZE] = size
    return board


def dismiss(board: Team) -> None:
    """Let the helpers return from `serve`."""
    board[_ROUND] = -1


def shared[**P](
    function: Callable[Concatenate[int, int, P], None], allocates: bool = False
) -> Callable[Concatenate[Team, int, P], None]:
    """Turn `function(part, parts, ...)` into `function(team, parts, ...)`, which runs all parts."""
    builds = inner(function, allocates=allocates)

    run_parts = wraps(function)(_in_turn(function))
    interpreter.register(run_parts, lambda: _in_turn(interpreter.plain(function)))

    @native(run_parts)
    def post(team: Any, parts: Any, *kinds: Any) -> Any:
        build = builds(types.int64, types.int64, *kinds)
        poster = _post(team, types.int64, types.int64, types.int64)

        def emit(context: Any, builder: Any, values: Any) -> Any:
            context.add_linking_libs([build.library, poster.library])
            bundle = cgutils.alloca_once_value(builder, cgutils.pack_struct(builder, values[2:]))
            task = _task_for(context, builder.module, build, bundle.type)
            addresses = [builder.ptrtoint(pointer, WORD) for pointer in (task, bundle)]
            call = [*values[:2], *addresses]
            return context.call_internal(builder, poster.fndesc, poster.signature, call)

        return types.none, emit

    return run_parts


def _in_turn(function: Callable[..., None]) -> Callable[..., None]:
    def run_parts(team: Team, parts: int, *arguments: Any) -> None:
        for part in range(parts):
            function(part, parts, *arguments)

    return run_parts


def shared_with_buffers(function: Any) -> Any:
    """Like `shared`, for a function that allocates."""
    return shared(function, allocates=True)


def _task_for(context: Any, module: Any, build: Any, bundle_type: Any) -> Any:
    """A C function (address of arguments, part, parts) that runs `build` and says if it raised."""
    task = cgutils.get_or_insert_function(module, _TASK_TYPE, "task." + build.fndesc.mangled_name)
    if task.is_declaration:
        task.linkage = "linkonce_odr"
        task.attributes.add("noinline")
        builder = ir.IRBuilder(task.append_basic_block())
        bundle = builder.load(builder.inttoptr(task.args[0], bundle_type))
        values = [*task.args[1:], *cgutils.unpack_tuple(builder, bundle, len(bundle.type.elements))]
        status, _ = context.call_internal_no_propagate(
            builder, build.fndesc, build.signature, values
        )
        builder.ret(builder.zext(status.is_error, WORD))
    return task


def peek(board: Team, place: int) -> int:
    """Read a place that another thread may be writing."""
    return int(board[place])


def _on_board(formula: Callable[..., Any], board: Any, *kinds: Any) -> Any:
    def emit(context: Any, builder: Any, values: Any) -> Any:
        data = context.make_array(board)(context, builder, values[0]).data
        return formula(builder, builder.gep(data, [values[1]]), *values[2:])

    return types.int64, emit


def _machine_only(rule: Any) -> Any:
    """An operation that only compiled code can reach: in plain Python no helper is started."""

    def operation(*arguments: Any) -> int:
        raise NotImplementedError

    native(operation)(rule)
    return operation


def _emit_exchange(builder: Any, place: Any, old: Any, new: Any) -> Any:
    return builder.extract_value(builder.cmpxchg(place, old, new, "acq_rel", "acquire"), 0)


def _emit_call(context: Any, builder: Any, values: Any) -> Any:
    return builder.call(builder.inttoptr(values[0], _TASK_TYPE.as_pointer()), values[1:])


def _emit_yield(context: Any, builder: Any, values: Any) -> Any:
    name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(INDEX, []), name)
    return builder.call(function, [])


def _emit_sleep(context: Any, builder: Any, values: Any) -> Any:
    name, unit = ("Sleep", 1000) if sys.platform == "win32" else ("usleep", 1)
    prototype = ir.FunctionType(INDEX, [INDEX])
    function = cgutils.get_or_insert_function(builder.module, prototype, name)
    return builder.call(function, [builder.trunc(builder.udiv(values[0], WORD(unit)), INDEX)])


native(peek)(partial(_on_board, lambda builder, place: builder.load_atomic(place, "acquire", 8)))
_add = _machine_only(partial(_on_board, lambda b, *args: b.atomic_rmw("add", *args, "acq_rel")))
_exchange = _machine_only(partial(_on_board, _emit_exchange))
_call = _machine_only(lambda *kinds: (types.int64, _emit_call))
_yield_processor = _machine_only(lambda: (types.int32, _emit_yield))
_sleep = _machine_only(lambda microseconds: (types.int32, _emit_sleep))


@step
def _try_part(board: Team, announced: int, part: int) -> None:
    claim = _CLAIMS + _CLAIM_STRIDE * part
    last = peek(board, claim)
    if last < announced and _exchange(board, claim, last, announced) == last:
        if _call(peek(board, _TASK), peek(board, _ARGUMENTS), part, announced % _ROUND_STRIDE):
            board[FAILED] = 1
        _add(board, _FINISHED, 1)


def _post_parts(board: Team, parts: int, task: int, arguments: int) -> None:
    if parts == 1:
        failed = _call(task, arguments, 0, 1)
    else:
        board[_TASK], board[_ARGUMENTS], board[_FINISHED] = task, arguments, 0
        increase = _ROUND_STRIDE - peek(board, _ROUND) % _ROUND_STRIDE + parts
        announced = _add(board, _ROUND, increase) + increase
        for part in range(parts):
            _try_part(board, announced, part)
        spins = 0
        while peek(board, _FINISHED) < parts:
            spins += 1
            if spins > _SPINS_BEFORE_YIELDING:
                _yield_processor()
        failed = peek(board, FAILED)
    if failed:
        raise RuntimeError("a part of the work failed: out of memory, or a bounds check")


_post = inner(_post_parts, allocates=False)


@kernel
def serve(board: Team, member: int) -> None:
    """Do part `member` of each round until the team is dismissed."""
    seen = spins = 0
    while True:
        announced = peek(board, _ROUND)
        if announced < 0:
            return
        spins += 1
        if announced != seen:
            seen, spins = announced, 0
            if member < announced % _ROUND_STRIDE:
                _try_part(board, announced, member)
        elif spins > _SPINS_BEFORE_SLEEPING:  # The leader is compiling, or in a long serial phase.
            _sleep(min(_NAP * (spins - _SPINS_BEFORE_SLEEPING), _LONGEST_NAP))
        elif spins > _SPINS_BEFORE_YIELDING:
            _yield_processor()
