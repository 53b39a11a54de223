"""Which columns of an edge list hold the source, the target and the weight."""

import re
from typing import NamedTuple

lazy import polars as pl

from ..columns import resolve_columns
from ..numbers import NUMBER_PATTERN
from ..options import GraphOptions
from .columns import IDENTIFIER_HEADING, is_counter

_NODE = r"[ _]?(node|page|url|user|id|v|x)"
SOURCE_HEADING, TARGET_HEADING = (
    re.compile(rf"(?i)#? ?(({words})({_NODE}|[ _.][a-z]+){{0,2}}|{_NODE}[ _]?[{suffixes}])")
    for words, suffixes in (
        ("from|source|src|tail|origin|citing|follower|parent|start|sender", "1a"),
        ("to|target|dst|dest|destination|head|cited|followee|followed|child|end|recipient", "2b"),
    )
)
_WEIGHT_HEADING = re.compile(r"(?i)weights?|w|count|value|strength")
_DIRECTION = "(?i)^(un)?directed$"
_MIN_TIMESTAMP = 1e8
_MIN_COUNTER_LENGTH, _SAMPLE_LENGTH = 4, 1000


class Roles(NamedTuple):
    """Names of columns. Gephi's files have one that gives each link's `direction`."""

    source: str
    target: str
    weight: str | None
    direction: str | None


def find_roles(
    links: pl.DataFrame, has_names: bool, options: GraphOptions, file_name: str
) -> Roles:
    """The roles that the options or headings give, or else source, target and weight in turn."""
    names = links.columns
    source, target, weight = (
        next(filter(heading.fullmatch, names), None) if has_names else None
        for heading in (SOURCE_HEADING, TARGET_HEADING, _WEIGHT_HEADING)
    )
    if options.weight is not None:
        weight = resolve_columns([options.weight], names, file_name)[0]
    if options.endpoints:
        if len(endpoints := resolve_columns(options.endpoints, names, file_name)) != 2:
            raise ValueError("--columns takes two: the source and the target")
        source, target = endpoints
    elif source is None or target is None:
        if len(names) < 2:
            raise ValueError(f"{file_name} needs columns for a source and a target")
        source, target = names[:2]
        _require_leading_endpoints(links, has_names, options, file_name)
    others = [name for name in names if name not in (source, target)]
    direction = next((name for name in others if _has_match(links[name], _DIRECTION)), None)
    if not options.weighted:
        return Roles(source, target, None, direction)
    if weight in (source, target):
        raise ValueError(f"{file_name} needs a source and a target besides the weight {weight!r}")
    return Roles(
        source,
        target,
        weight or _find_unnamed_weight(links, others, has_names, file_name),
        direction,
    )


def _require_leading_endpoints(
    links: pl.DataFrame, has_names: bool, options: GraphOptions, file_name: str
) -> None:
    """The first two of several columns are the endpoints only if nothing suggests otherwise."""
    if links.width == 2:
        return
    first, second, *others = links.get_columns()
    if not has_names and options.weight is None and len(links) <= links.width:
        if all(map(_has_numbers, links)):
            raise ValueError(
                f"{file_name} may be a matrix or a list of links; pass --adjacency or --columns 1,2"
            )
    has_further_text = (has_names or options.weighted) and not all(map(_has_numbers, others))
    is_numbered = len(first) >= _MIN_COUNTER_LENGTH and is_counter(map(str, first[:_SAMPLE_LENGTH]))
    is_index = IDENTIFIER_HEADING.fullmatch(first.name) or first.name == "index"
    has_mixed_types = _has_numbers(first) != _has_numbers(second) or first.dtype != second.dtype
    if has_further_text or is_numbered or has_mixed_types or is_index:
        raise ValueError(
            f"{file_name} has more than sources and targets; name those two in --columns"
        )


def _find_unnamed_weight(
    links: pl.DataFrame, others: list[str], has_names: bool, file_name: str
) -> str | None:
    """One further column of numbers without a heading holds the weights, unless it holds times."""
    numeric = [n for n in others if _has_numbers(links[n]) and not IDENTIFIER_HEADING.fullmatch(n)]
    if not numeric:
        return None
    has_heading = has_names and not numeric[0].isdecimal()
    numbers = links[numeric[0]].cast(pl.Float64, strict=False).fill_null(0)
    if len(numeric) > 1 or has_heading or (numbers > _MIN_TIMESTAMP).all():
        raise ValueError(
            f"{file_name}: it is unclear which column holds the weights, if any; pass --weight "
            "with its name or number, or --unweighted (for a square table, --adjacency)"
        )
    return numeric[0]


def _has_numbers(cells: pl.Series) -> bool:
    return cells.dtype.is_numeric() or _has_match(cells, NUMBER_PATTERN)


def _has_match(cells: pl.Series, pattern: str) -> bool:
    """Whether the pattern occurs among the first cells that are not empty."""
    if cells.dtype != pl.String:
        return False
    return cells.filter(cells != "")[:_SAMPLE_LENGTH].str.contains(pattern).any()
