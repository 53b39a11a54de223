"""The user's choice among a file's columns, sheets or variables."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

from ...text import listed
from .options import ReadOptions


class ColumnSelection(NamedTuple):
    """The columns of data, those that are carried along as labels, and the others."""

    used: list[str]
    labels: list[str]
    unused: list[str]


def select_columns(
    names: list[str], numeric_names: list[str], options: ReadOptions, file_name: str
) -> ColumnSelection:
    """The numeric columns are used, unless `--columns` or `--exclude` says otherwise."""
    excluded = {*resolve_columns(options.exclude, names, file_name)}
    chosen = resolve_columns(options.columns, names, file_name) or numeric_names
    used = [name for name in chosen if name not in excluded]
    if not used:
        raise ValueError(
            f"{file_name} has no column of numbers left to use; choose some with --columns"
        )
    unused = {*numeric_names} - excluded - {*used}
    labels = {*names} - unused - {*used}
    return ColumnSelection(
        used, [name for name in names if name in labels], [name for name in names if name in unused]
    )


def resolve_columns(requested: Sequence[str], names: list[str], file_name: str) -> list[str]:
    """The names of columns that are given by name, in any letter case, or by number."""
    exact_names, names_by_key = set(names), dict[str, str | None]()
    for name in names if requested else ():
        key = _normalize_name(name)
        names_by_key[key] = None if key in names_by_key else name

    def resolve_item(item: str) -> list[str]:
        if name := item if item in exact_names else names_by_key.get(_normalize_name(item)):
            return [name]
        if "," in item:
            return [name for part in item.split(",") for name in resolve_item(part.strip())]
        if item.isdecimal() and 1 <= int(item) <= len(names):
            return [names[int(item) - 1]]
        raise ValueError(f"{file_name} has no column {item!r}; its columns are {listed(names, 30)}")

    return [*dict.fromkeys(name for item in requested for name in resolve_item(item))]


def deduplicate_names(names: list[str]) -> list[str]:
    """A name that is repeated gets a number: `a`, `a.2`."""
    counts, result, original_names = Counter[str](), [], set(names)
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name}.{counts[name]}" in original_names:
            counts[name] += 1
        result.append(name if counts[name] == 1 else f"{name}.{counts[name]}")
    return result


def choose_member(names: list[str], requested: str | None, option: str) -> str:
    """The requested sheet or variable, or the only one."""
    if requested in names or (requested is None and len(names) == 1):
        return requested or names[0]
    raise ValueError(
        f"it holds {listed(names)}; pick one with {option}" if names else "it is empty"
    )


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_]+", " ", normalize("NFC", name).strip().casefold())
