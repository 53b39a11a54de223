"""`linalg-scratch pagerank`."""

import unicodedata
from heapq import nsmallest
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..text import counted, listed, text_table
from . import common
from .read_options import add_file_options
from .reading.options import NO_OPTIONS, GraphOptions, ReadOptions
lazy from ..applications.pagerank import pagerank as rank_nodes
lazy from .reading.graphs import read_graph


@add_file_options
def pagerank(
    edges: Annotated[
        Path, Argument(help="A file with a source, a target and perhaps a weight on each line.")
    ],
    top: Annotated[int, Option(min=0, help="How many nodes to show; 0 shows all.")] = 10,
    damping: Annotated[float, Option(help="The chance of following a link.")] = 0.85,
    personalize: Annotated[
        list[str] | None, Option(help="Jump only to this node. Repeat for several.")
    ] = None,
    columns: Annotated[
        str | None, Option(help="The source's column and the target's: two names or numbers.")
    ] = None,
    weighted: Annotated[
        bool, Option("--weighted/--unweighted", help="Use a third column as weights.")
    ] = True,
    weight: Annotated[str | None, Option(help="The column of weights: a name or number.")] = None,
    undirected: Annotated[
        bool | None,
        Option(
            "--undirected/--directed", help="Links go both ways. The default is as the file says."
        ),
    ] = None,
    adjacency: Annotated[
        bool,
        Option("--adjacency", help="The file is a square table of weights, from row to column."),
    ] = False,
    any_names: Annotated[
        bool, Option("--any-names", help="Among numbered nodes, 30.0 or NaN is a node of its own.")
    ] = False,
    reading: ReadOptions = NO_OPTIONS,
    json: common.Json = False,
) -> None:
    """Rank the nodes of a graph."""
    if weight is not None and not weighted:
        raise ValueError("--weight cannot go with --unweighted")
    endpoints = [columns] if columns else []
    options = GraphOptions(endpoints, weighted, weight, undirected, adjacency, any_names)
    graph = read_graph(edges, reading, options)
    personalize = [unicodedata.normalize("NFC", name) for name in personalize or ()]
    if unknown := sorted(set(personalize) - set(graph.names)):
        raise ValueError(f"{edges} has no node {listed(unknown)}")
    jumps = [name in personalize for name in graph.names] if personalize else None
    ranks = rank_nodes(graph.links, damping=damping, personalization=jumps)
    # Ranks that agree to within the tolerance are a tie, whatever the order of the file.
    rounded = ranks.round(12).tolist()
    best = nsmallest(top or len(ranks), range(len(ranks)), lambda i: (-rounded[i], graph.names[i]))
    if json:
        ranking = [{"node": graph.names[i], "rank": ranks[i]} for i in best]
        facts: dict[str, object] = {
            "nodes": len(ranks),
            "links": graph.link_count,
            "weighted": graph.is_weighted,
        }
        facts |= {"undirected": graph.is_undirected, "skipped_lines": []} | graph.report
        print(common.as_json(facts | {"damping": damping, "top": ranking}))
        return
    heading = f", under the header {listed(graph.header)}" if graph.header else ""
    links = counted(
        graph.link_count,
        "weighted " * graph.is_weighted + "two-way " * graph.is_undirected + "link",
    )
    read = f"Read {links} among {counted(len(ranks), 'node')}{heading}"
    print(read, *common.describe_report(graph.report), "", sep="\n")
    rows = ([str(place), graph.names[i], f"{ranks[i]:.8f}"] for place, i in enumerate(best, 1))
    print(text_table([["", "node", "PageRank"], *rows], left=2))
