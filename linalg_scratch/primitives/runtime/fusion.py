"""Which products are fused with a sum, and so rounded once: those written as a·b ± c or c ± a·b.

A compiler that is left to choose fuses whatever its other optimisations happen to bring together.
Going by the source instead lets `interpreter.py` give the very same bits without compiling.
"""

import ast
import copy
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from .cache import source_text
from .emulation import divide, multiply, multiply_add


def fused(function: Any, interpreted: bool = False) -> FunctionType:
    """A copy of the function, with its own globals, in which such sums call `multiply_add`.

    One that is to be `interpreted` also calls `multiply` and `divide`.
    """
    code = function.__code__
    if definition := _definitions(code.co_filename, interpreted).get(code.co_name):
        tree = ast.Module([_Fuser().visit(definition)], [])
        tree = ast.fix_missing_locations(_Speller().visit(tree) if interpreted else tree)
        constants = compile(tree, code.co_filename, "exec").co_consts
        code = next(x for x in constants if getattr(x, "co_name", "") == code.co_name)
    operations = {f"_{f.__name__}_": f for f in (multiply_add, multiply, divide)}
    return FunctionType(code, function.__globals__ | operations)


@cache
def _definitions(path: str, interpreted: bool) -> dict[str, ast.FunctionDef]:
    """A file's functions. Each use has its own trees, since they are rewritten in place."""
    nodes = ast.parse(source_text(Path(path))).body
    return {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}


class _Fuser(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        return _fuse(node) or node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        old = copy.copy(node.target)
        old.ctx = ast.Load()
        new = _fuse(ast.copy_location(ast.BinOp(old, node.op, node.value), node))
        return ast.copy_location(ast.Assign([node.target], new), node) if new else node


def _fuse(node: ast.BinOp) -> ast.expr | None:
    """The call that stands for this sum, if it has a product. Of two, the first is fused."""

    def signed(term: ast.expr) -> ast.expr:
        return ast.UnaryOp(ast.USub(), term) if isinstance(node.op, ast.Sub) else term

    match node:
        case ast.BinOp(ast.BinOp(a, ast.Mult(), b), ast.Add() | ast.Sub(), c):
            terms = [a, b, signed(c)]
        case ast.BinOp(c, ast.Add() | ast.Sub(), ast.BinOp(a, ast.Mult(), b)):
            terms = [signed(a), b, c]
        case _:
            return None
    return _call("_multiply_add_", terms, node)


class _Speller(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = {ast.Mult: "_multiply_", ast.Div: "_divide_"}.get(type(node.op))
        return _call(name, [node.left, node.right], node) if name else node


def _call(name: str, arguments: list[ast.expr], place: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), arguments, []), place)
