import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import linalg_scratch as ls
from linalg_scratch.cli.reading.graphs import read_graph
from linalg_scratch.cli.reading.options import GraphOptions, ReadOptions


def direct(links, damping=0.85, jump=None):
    links = links.toarray() if scipy.sparse.issparse(links) else links
    outgoing = links.sum(axis=1, keepdims=True)
    walk = np.divide(links, outgoing, out=np.zeros(links.shape), where=outgoing > 0)
    ranks = np.linalg.solve(
        np.eye(len(links)) - damping * walk.T, np.ones(len(links)) if jump is None else jump
    )
    return ranks / ranks.sum()


@given(
    arrays(float, (6, 7), elements=st.sampled_from([0, 0, 0, 1, 2.5])),
    st.sampled_from([0, 0.5, 0.85, 0.999]),
)
def test_against_a_direct_solve(numbers, damping):
    links, jump = numbers[:, :6], numbers[:, 6] + np.eye(6)[0]
    for form in (np.asarray, scipy.sparse.csr_array, scipy.sparse.csc_array):
        ranks = ls.pagerank(form(links), damping=damping, personalization=jump)
        assert np.abs(ranks - direct(links, damping, jump)).sum() <= 1e-9


@pytest.mark.parametrize("n", [2000, 1_000_000])
def test_many_nodes_do_not_stop_it_early(n):
    links = scipy.sparse.coo_array(([1, 1], ([0, 1], [1, 2])), shape=(n, n))
    expected = np.concatenate([[1, 1.85, 2.5725], np.ones(n - 3)])
    assert np.abs(ls.pagerank(links) - expected / expected.sum()).sum() <= 1e-9


def test_only_the_proportions_within_a_row_matter():
    links = np.array([[0, 1, 1.5], [1, 0, 0], [1, 1, 0]])
    np.testing.assert_allclose(
        ls.pagerank(links * [[1e308], [1e-320], [1]]), direct(links), atol=1e-9
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"links": [[0, 2, -1], [1, 0, 0], [1, 0, 0]]}, r"links\[0, 2\] is -1"),
        ({"links": scipy.sparse.coo_array([[0, -2], [1, 0]])}, r"links\[0, 1\] is -2"),
        ({"personalization": [1, -1]}, r"personalization\[1\]"),
        ({"personalization": [0, 0]}, "all zero"),
        ({"damping": 1}, "below 1"),
        ({"damping": -0.1}, "at least 0"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(ValueError, match=cause):
        ls.pagerank(**{"links": np.ones((2, 2))} | options)


@pytest.mark.parametrize(
    "text",
    [
        "a b\nb c\nc a\na c\n",
        "# a graph\n\na\tb\r\nb\tc\r\nc\ta\r\na\tc\r\n",
        "Source,Target\na,b\nb,c\nc,a\na,c\n",
        "to;from\nb;a\nc;b\na;c\nc;a\n",
        "My links\n\nfrom,to,weight\na,b,2\nb,c,7\nc,a,1\na,c,1\na,c,1\n",
        '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n"3" "c" "a"\n"4" "a" "c"\n',
        '"","V1","V2"\n"1","a","b"\n"2","b","c"\n"3","c","a"\n"4","a","c"\n',
        "a -> b\nb -> c\nc -> a\na -> c\n",
        "a b {}\nb c {}\nc a {}\na c {}\n",
        "a;b;0,5\nb;c;1\nc;a;1\na;c;0,5\n",
    ],
)
def test_edge_lists_as_people_save_them(cli, tmp_path, text):
    (tmp_path / "g.txt").write_text(text)
    top = json.loads(cli("pagerank", "g.txt", "--json").stdout)["top"]
    expected = direct(np.array([[0.0, 1, 1], [0, 0, 1], [1, 0, 0]]))
    assert {item["node"]: item["rank"] for item in top} == pytest.approx(
        dict(zip("abc", expected, strict=True))
    )


def test_node_names_stay_as_typed(cli, tmp_path):
    (tmp_path / "g.csv").write_text("New York,007\n007,7\n7,NA\nNA,#tag\n#tag,\x1b[31m\n")
    assert read_graph(tmp_path / "g.csv", ReadOptions(), GraphOptions()).names == sorted(
        [
            "New York",
            "007",
            "7",
            "NA",
            "#tag",
            "\x1b[31m",
        ]
    )
    assert "\\x1b[31m" in cli("pagerank", "g.csv", "--personalize", "NA").stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a b\nc\nd e\n", "line 2"),
        ("a b 1\nb c -1\n", "line 2: the weight '-1'"),
        ("# nothing\n", "no links"),
        ("a pp b\nb pp c\n", "--columns"),
    ],
)
def test_a_bad_edge_list(cli, tmp_path, text, cause):
    (tmp_path / "g.txt").write_text(text)
    result = cli("pagerank", "g.txt")
    assert result.exit_code == 2 and cause in result.stderr


def test_wiki_vote(data):
    graph = read_graph(data / "graphs/wiki-Vote.txt", ReadOptions(), GraphOptions())
    assert (len(graph.names), graph.link_count) == (7115, 103_689)
    assert np.abs(ls.pagerank(graph.links) - direct(graph.links)).sum() <= 1e-9


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_graph_gives_ranks_by_node(kind):
    graph = kind([("a", "b"), ("a", "b"), ("b", (1, 2)), ("b", "b"), (7, "a", {"weight": 3})])
    graph.add_edge(7, "b", weight=0.5)
    graph.add_node("alone")
    for jumps in None, {7: 1, "b": 2}:
        expected = nx.pagerank(graph, personalization=jumps, tol=1e-13, max_iter=1000)
        assert ls.pagerank(graph, personalization=jumps) == pytest.approx(expected, abs=1e-9)
    assert ls.pagerank(kind()) == {}


def test_a_graphs_errors_name_its_nodes():
    with pytest.raises(np.linalg.LinAlgError, match="from 'a' to 'b' has the weight '3'"):
        ls.pagerank(nx.DiGraph([("a", "b", {"weight": "3"})]))
    with pytest.raises(ValueError, match="names 'c'"):
        ls.pagerank(nx.DiGraph([("a", "b")]), personalization={"c": 1})


def test_a_series_of_weights_is_matched_by_node():
    graph, weights = nx.DiGraph(["ab", "bc", "ca"]), {"c": 1, "b": 0, "a": 0}
    expected = ls.pagerank(graph, personalization=weights)
    assert max(expected, key=expected.get) == "c"
    assert ls.pagerank(graph, personalization=pd.Series(weights)) == expected
    frame = nx.to_pandas_adjacency(graph)
    for links, jumps in (frame, weights), (frame.to_numpy(), {2: 1, 0: 0}):
        actual = ls.pagerank(links, personalization=pd.Series(jumps))
        assert actual == pytest.approx([*expected.values()])
