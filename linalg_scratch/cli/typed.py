"""A matrix as people type it. Entries are worked out from their syntax tree, and never run."""

import ast
import cmath
import operator
import re
from contextlib import suppress
from typing import Any

import numpy as np

from ..inputs import Array

_CONSTANTS = {"pi": cmath.pi, "e": cmath.e, "i": 1j, "j": 1j}
_FUNCTIONS = {name: getattr(cmath, name) for name in ("sqrt", "sin", "cos", "tan", "exp", "log")}
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: lambda x: 0 - x,  # Keeps the imaginary part +0, and so √−4 = 2i.
}
_START = re.compile(r"[\s\[(]*([-+−.0-9√π]|(sqrt|sin|cos|tan|exp|log)\(|(pi|e|i)\b)")
_LONGEST = 200


def is_typed(text: str) -> bool:
    """Whether it begins like a matrix, and does not end like a file's name."""
    return bool(_START.match(text)) and not re.search(r"\.[a-zA-Z]{2,}[0-9]?$", text)


def parse_steps(text: str, is_csv: bool) -> list[Array]:
    """A student's matrices, with empty lines between them, and perhaps names and comments."""
    text = re.sub(r'(?m)#.*|^[ \t]*[^\W\d][\w ()^]*[=:]|"', "", text)
    text = text.replace(";", " ") if is_csv else text  # There a semicolon parts cells, not rows.
    return [parse_matrix(part) for part in re.split(r"\n[\s,;]*\n", text) if part.strip()]


def parse_matrix(text: str) -> Array:
    """Rows end with `;`, `]` or a new line. Entries are numbers, such as 1/3, 2+i or -sqrt(2)."""
    rows = []
    for line in re.split(r"[;\]\n]", text.replace("−", "-")):
        if re.search(r"[0-9],[0-9]", line) and re.search(r"[0-9] +[-0-9]", line):
            raise ValueError("write the matrix with decimal points; a comma separates entries")
        if cells := _cells(line.replace("[", " ")):
            rows.append([*map(parse_number, cells)])
    if not rows:
        raise ValueError("the matrix has no entries")
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"row {i + 1} of the matrix has {len(row)} entries, but row 1 has {len(rows[0])}"
            )
    return np.array(rows)


def _cells(line: str) -> list[str]:
    """An operator with a space on both sides joins its neighbours, as in MATLAB."""
    line = re.sub(r"(?<=[\w)]) +([-+*/^]) +(?=[\w(.√])", r"\1", line)
    cells = re.findall(r"[^\s,]+", re.sub(r" +\)", ")", re.sub(r"\( +", "(", line)))
    for i, cell in enumerate(cells):  # Brackets that reach beyond an entry only enclose rows.
        spare = cell.count("(") - cell.count(")")
        cells[i] = cell.removeprefix("(" * spare).removesuffix(")" * -spare)
    return [cell for cell in cells if cell]


def parse_number(cell: str) -> Any:
    """One entry: a float, or a complex number if it has an imaginary part."""
    with suppress(ValueError):
        return float(cell)
    source = cell.strip().lower().replace("−", "-").replace("^", "**").replace("π", "pi")
    source = re.sub(r"√([\d.]+)", r"sqrt(\1)", source).replace("√", "sqrt")
    source = re.sub(r"(?<=[\d.])i\b", "j", re.sub(r"(?<![\w.])0+(?=\d)", "", source))
    source = re.sub(r"(?<=[\d)])(?=sqrt|pi)", "*", source)
    try:
        if len(source) > _LONGEST:
            raise ValueError
        value = _value(ast.parse(source, mode="eval").body)
    except SyntaxError, ValueError, ArithmeticError, KeyError:
        raise ValueError(f"{cell!r} in the matrix is not a number") from None
    return value if value.imag else value.real


def _value(node: ast.expr) -> complex:
    match node:
        case ast.Constant(int() | float() | complex() as number):
            return complex(number)
        case ast.Name(name):
            return complex(_CONSTANTS[name])
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_value(operand))
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.Call(ast.Name(name), [argument], []):
            return _FUNCTIONS[name](_value(argument))
    raise ValueError
