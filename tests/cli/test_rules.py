"""Files that could be read in two ways give the right numbers, or an error with the option."""

import json
import os
from pathlib import Path
from threading import Thread

import pytest

BANNER = "%%MatrixMarket matrix coordinate"
RING = {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3}
STAR = {"1": 0.4797, "2": 0.1734, "3": 0.1734, "4": 0.1734}
METADATA = "date,a,b / Transform:,5,2 / 1/1/2001,100,50 / 2/1/2001,102,53 / 3/1/2001,101,55"
METADATA += " / 4/1/2001,105,54"
GAPS = "Gaps are coded as -99.99 / n,a / p,1 / q,-99.99 / r,5 / s,3"
FORK = {"a": 0.4865, "b": 0.2568, "c": 0.2568}


@pytest.fixture
def run(cli):
    def on_text(command, text, *options):
        Path("f.txt").write_text(text.replace(" / ", "\n") + "\n", "utf-8")
        result = cli(command, "f.txt", "--json", *options)
        return json.loads(result.stdout) if result.exit_code == 0 else result.stderr

    return on_text


@pytest.mark.parametrize(
    ("text", "options", "rows", "variance"),
    [
        (f"{BANNER} integer general / 4 2 4 / 1 1 5 / 2 2 3 / 3 1 1 / 4 2 7", [], 4, 14),
        (f"{BANNER} real general / 2 1 1 / 1 1 2.0D+01", [], 2, 200),
        ("firm,v / a,1 / b,5 / c,3 / Total,2 / e,7 / f,6", ["--keep-lines", "5-5"], 6, 5.6),
        (
            "firm,v,share / a,1,0.2 / b,5,0.7 / Total,6,n/a / Mean,3,0.45",
            ["--skip-lines", "5-5"],
            2,
            8.125,
        ),
        ('name,v / "% change",1 / "# 1 seed",5 / c,3', [], 3, 4),
        ("x,y / 1,2 / 2,4 / 3,6 / 4,8 / 5,10", [], 5, 12.5),
        ("pupil,y / 1,2 / 2,4 / 3,6 / 4,8 / 5,10", ["--exclude", "pupil"], 5, 10),
        (
            "GeneID,a,b / 7157,1.5,2.5 / 672,2.5,2.0 / 100287102,4.0,7.5 / 1956,3.0,1.0",
            [],
            4,
            8.927,
        ),
        ("Coffee,1,2,3 / a,0.9,0.8,0.7 / b,0.5,0.6,0.4 / c,0.2,0.1,0.3", ["--header"], 3, 0.2853),
        ("# a b / 1 2 / 5 2 / 3 2", ["--header"], 3, 4),
        (",a / 0.5,1 / 9.5,5 / 70.5,3", [], 3, 4),
        (",,a / 1,10,1 / 1,20,5 / 2,10,3", [], 3, 4),
        ("n,a / p,1 / q,5 / r,3 / Total,3", ["--skip-lines", "5-5"], 3, 4),
        ("n,a / p,1 / q,5 / Total,3", ["--keep-lines", "4-4"], 3, 4),
        ("n,a / p,1 / q,5 / r,3 / Mean,3 / SD,2", ["--skip-lines", "5-"], 3, 4),
        ("a,b / 1,2 / 5,2 / 3,2 / 1,2 / 5,2 / 15,10", ["--skip-lines", "7-7"], 5, 4),
        ("n,a / x,1.2 / y,2.5 / z,4.2 / Total,8", [], 3, 2.263),
        ("kind,a / AML,1 / ALL,5 / AML,1 / ALL,5 / ALL,3", [], 5, 4),
        ("a,b / 1.5,2 / 4.5,2 / 1.5,2 / 4.5,2 / 3,2", [], 5, 2.25),
        ("n,a / p,1 / q,ND / r,5 / s,*** / t,3", ["--na-values", "ND,***", "--drop-missing"], 3, 4),
        ("n,a / p,ND / q,ND / r,ND / s,1 / t,5", ["--na-values", "ND", "--drop-missing"], 2, 8),
        ("n\ta / p\t1 / q\t5 / r\t3 / !dataset_table_end", [], 3, 4),
        ("n,a / p,1 / q,5 / r,3 / Data from the 2020 survey", [], 3, 4),
        ("g,p,q,r,Total / a,1,5,3,9", ["--transpose"], 3, 4),
        ("n;a / p;1 / q;-99,9 / r;5 / s;3", ["--na-values=-99.9", "--drop-missing"], 3, 4),
        (METADATA, ["--skip-lines", "2-2"], 4, 7.0),
        (GAPS, ["--na-values=-99.99", "--drop-missing"], 3, 4),
        ("n:a / p:1 / q:5 / r:3", ["--separator", ":"], 3, 4),
        ("1 2 3 / x y z / n,a / p,1 / q,5 / r,3", ["--skip-lines", "2"], 3, 4),
        ('n,a / ",1 / ",5 / r,3', ["--no-quotes"], 3, 4),
        (",0 / 0,1 / 1,5 / ,0 / 0,3", [], 3, 4),
        ("n,a / p,1 / \ufeffn,a / q,5 / r,3", [], 3, 4),
        ("n,a / -,- / p,1 / q,5 / r,3".replace("-", "---") + " / (3 rows)", [], 3, 4),
        ('a,t / 1,"nice, yes / #tag" / 5,"so /  / so" / 3,z', [], 3, 4),
        ("the 1.0 2.0 / # 5.0 2.0 / % 3.0 2.0", ["--no-comments"], 3, 4),
        ("Iris data / 1.5 2 7 / 5.5 2 7 / 3.5 2 7", [], 3, 4),
        ("A = /  / 1 2 7 / 5 2 7 / 3 2 7", [], 3, 4),
        ("Matrix A / 1 2 7 / 5 2 7 / 3 2 7", ["--no-header"], 3, 4),
        ('"a" "b" / "9" 1 7 / "2" 5 7 / "70" 3 7', [], 3, 4),
        ("Turkey,b / 1,2 / 7,2 / 3,2 / 5,2", [], 4, 20 / 3),
        ("\ufeffv / 1 / 5", ["--encoding", "utf-8-sig"], 2, 8),
    ],
)
def test_tables(run, text, options, rows, variance):
    found = run("pca", text, *options)
    assert found["n_samples"] == rows
    assert found["explained_variance"][0] == pytest.approx(variance, 1e-3)


@pytest.mark.parametrize(
    ("text", "options", "ranks"),
    [
        (
            f"{BANNER[1:]} real general / 3 3 3 / 1 2 1 / 2 3 1 / 3 1 1",
            [],
            dict.fromkeys("123", 1 / 3),
        ),
        ("a,b,c / 0,1,1 / 1,0,0 / 1,0,0", ["--adjacency"], FORK),
        ("src dst time / a b 1 / a c 2000 / b a 3 / c a 4", ["--unweighted"], FORK),
        ("src dst time km / a b 1 2 / a c 2000 2 / b a 3 1 / c a 4 9", ["--weight", "km"], FORK),
        ("% sym unweighted / 1 2 / 1 3 / 1 4", [], STAR),
        ("# Undirected graph: star / 1 2 / 1 3 / 1 4", [], STAR),
        ("Source,Target,Type / 1,2,Undirected / 1,3,Undirected / 1,4,Undirected", [], STAR),
        ("1 2 / 1 3 / 1 4", ["--undirected"], STAR),
        (f"{BANNER} pattern general / 4 4 3 / 1 2 / 3 1 / 1 4", ["--undirected"], STAR),
        ("% sym unweighted / a b / b c / c a", ["--directed"], RING),
        ("%C3%89 //b.org / //b.org %C3%89", [], {"%C3%89": 0.5, "//b.org": 0.5}),
        (
            '"Heroes\ta / a\t12" / 12"\t"Heroes',
            ["--no-quotes"],
            dict.fromkeys(["a", '"Heroes', '12"'], 1 / 3),
        ),
        ("é a / a e\u0301", [], {"é": 0.5, "a": 0.5}),
        ("a\t\tb / b\t\tc / c\t\ta", [], RING),
        ("1 1.0 / 1.0 1", ["--any-names"], {"1": 0.5, "1.0": 0.5}),
        ("% bip unweighted / 1 1", [], {"left 1": 0.5, "right 1": 0.5}),
        ("id,user,friend / 1,a,b / 2,b,c / 3,c,a", ["--columns", "user,friend"], RING),
        (
            "cited_paper_id,citing_paper_id / b,a / c,a / a,b / a,c / b,a",
            ["--unweighted", "--columns", "2,1"],
            {"a": 0.4865, "b": 0.3257, "c": 0.1878},
        ),
        (
            "to_address,from_address / b,a / c,a / a,b / a,c / b,a",
            [],
            {"a": 0.4865, "b": 0.3257, "c": 0.1878},
        ),
        ("0,1,2 / a,b,3 / b,c,1 / c,a,2", [], RING),
        (",0,1 / 0,a,b / 1,b,c / 2,c,a", [], RING),
        ("from,to / a,b / b,c / from,to / c,a", [], RING),
        ("a b 3,5 / b c 1,5 / c a 2,5", [], RING),
        (
            "a,b,{'weight': np.float64(3.0), 'color': 'r'} / a,c,{'weight': 3} / b,a,{} / c,a,{}",
            [],
            FORK,
        ),
        ("a b / b c / c a / #a c", ["--comments"], RING),
        ("Source,Target,Type,Id / a,b,Directed,0 / b,c,Directed,1 / c,a,Directed,2", [], RING),
        (",1,2,3 / 1,0,1,0 / 2,0,0,1 / 3,1,0,0", ["--adjacency"], dict.fromkeys("123", 1 / 3)),
        ("# u v / 1 2 / 2 3 / 3 1", ["--header"], dict.fromkeys("123", 1 / 3)),
        (",a,b / ,b,c / ,c,a", [], RING),
        ("0,1,2,3 / a,b,1,5 / a,c,9,5 / b,a,1,1 / c,a,1,1", ["--weight", "3"], FORK),
        ("\ufefffrom,to / a,b / b,c / \ufefffrom,to / c,a", [], RING),
        ("Source,Target,Type / 1,2,Undirected / 1,3,Undirected / 1,4, / 4,1,Directed", [], STAR),
        (
            "target vertex,source vertex / b,a / c,a / a,b / a,c / b,a",
            [],
            {"a": 0.4865, "b": 0.3257, "c": 0.1878},
        ),
        (
            " / ".join(f"{i},{(i + 1) % 8},3" for i in range(8)),
            ["--columns", "1,2"],
            dict.fromkeys("01234567", 1 / 8),
        ),
        ("0,1 / 1,2 / 2,0", ["--no-header"], dict.fromkeys("012", 1 / 3)),
        (",0,1 / 0,1,2 / 1,2,3 / 2,3,1", [], dict.fromkeys("123", 1 / 3)),
        ("3 4 / 1 2 5 / 2 3 1 / 3 1 2 / 1 2 1", ["--header"], dict.fromkeys("123", 1 / 3)),
        ("a b / b c / c a / Source: SNAP", [], RING),
        ("a,b / b,c / c,a / Source: a survey", [], RING),
        ("a,b / b,c / c,a / Source: a survey, Oslo", [], RING),
        ("To,# From / b,a / c,a / a,b / a,c / b,a", [], {"a": 0.4865, "b": 0.3257, "c": 0.1878}),
        (
            "from,to,label / a:1,b:1,x / b:1,c:1,x / c:1,a:1",
            [],
            dict.fromkeys(["a:1", "b:1", "c:1"], 1 / 3),
        ),
        ("from to label /  / a b x /  / b c x /  / c a", [], RING),
        ("a -> b; / b -> c; / c -> a;", [], RING),
        ("a b {'weight': 1} / a c {} / b a {'weight': 3} / c a {}", [], FORK),
    ],
)
def test_graphs(run, text, options, ranks):
    found = {item["node"]: item["rank"] for item in run("pagerank", text, *options)["top"]}
    assert found == pytest.approx(ranks, abs=1e-4)


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("pca", "Coffee,1,2,3 / a,0.9,0.8,0.7 / b,0.5,0.6,0.4 / c,0.2,0.1,0.3", "--header"),
        ("pca", "pupil,y / 1,2 / 2,4 / 3,6 / 4,8 / 5,10", "--exclude"),
        ("pca", "Maturity,Jan / 5,1.1 / 10,1.9 / 15,2.4 / 20,2.6 / 25,2.7", "'Maturity' may be"),
        ("pca", "when,a / 44927,1.1 / 44958,1.9 / 44986,2.4 / 45017,2.6", "'when' may be"),
        ("pca", "n,a / p,1.0e-9 / q,5.0e-9 / Total,2.0e-9", "--keep-lines 4-4"),
        ("pca", METADATA, "--skip-lines 2-2"),
        ("pca", GAPS, "--na-values=-99.99"),
        ("pca", "n,a / p,1 / q,ND / r,5", "--na-values"),
        ("pca", "n,a / p,1 / q,5 / r,3 / Total,3", "--keep-lines 5-5"),
        ("pca", "n,a / p,1 / q,5 / r,3 / Mean,3 / SD,2", "--skip-lines 5-5"),
        ("pca", "a,b / 1,2 / 5,2 / 3,2 / 1,2 / 5,2 / 15,10", "equals the sums"),
        ("pca", 'n,a / ",1 / ",5 / r,3', "--no-quotes"),
        ("pca", 'a,n / 1,p / 5,"q / 3,r', "line 3: a quote is not closed"),
        ("pca", "x / 10,5 / 22,5 / 31,25", "--separator"),
        ("pca", "land,2019,2020 / a,1.5,60 / b,1.75,82.5", "--header"),
        ("eig", "A title / 4 1 1 2 / RSA 3 3 4 0 / (16I5) (16I5)", "Harwell-Boeing"),
        ("eig", f"{BANNER} real general / 100000000 100000000 1 / 1 1 1", "the limit"),
        ("pagerank", "0,1 / 1,2 / 2,0 / 0,2", "--no-header"),
        ("pagerank", "1 2 5 / 2 3 1 / 3 1 2", "--columns 1,2"),
        ("eig", "   1.0e+03 * / 1.0 2.0 / 2.0 1.5", "MATLAB"),
        ("svd", "# name: a / # type: sparse matrix / # nnz: 2 / 1 1 5 / 2 2 3", "Octave"),
        ("pca", "X,a / 1,1.5 / 2,2.5 / 3,4 / 4,3 / 5,1", "--exclude"),
        ("pca", "land,1990,2000 / A,1200,1500 / B,3000,3500 / C,800,950", "--header"),
        ("pca", "gene,1043,877 / a,10,0 / b,0,25 / c,41,3", "--header"),
        ("pca", "400.5,401,401.5 / .1,.5,.3 / .2,.1,.4 / .6,.2,.2", "--header"),
        ("pca", "n,0.5h,1.0h / a,1.5,2 / b,2,1 / c,4,4", "--header"),
        ("pca", "1.5 2 3 / 2.5 1 5; / 4 7 1", "'5;' is not a finite number"),
        ("pca", "a,b / 1,<0.1 / 5,<0.1 / 3,0.4", "'<0.1' is not a finite number"),
        ("svd", "# name: a / 1 2 /  /  / # name: b / 3 4", "several variables"),
        ("pagerank", "id,user,friend / 1,a,b / 2,b,c / 3,c,a", "--columns"),
        ("pagerank", "protein1,protein2 / a,b / b,c / c,a", "--header"),
        ("pagerank", "# i j time / 1 2 10 / 1 3 500 / 2 1 7 / 3 1 9", "--weight"),
        ("pagerank", "a b / b c / c a / #a c", "--comments"),
        ("pagerank", "0.1 0.4 0.5 / 0.2 0.3 0.5 / 0.1 0.6 0.3", "--adjacency"),
        ("pagerank", "1 2.0 / 2 3.0 / 3 1.0", "--any-names"),
        ("pagerank", "from,to,weight / ,b,1 / ,c,2", "line 2: expected a source"),
        ("pagerank", "to,weight / b,1 / c,2", "needs a source and a target"),
        ("pagerank", "0,1,1 / 1,0,0 / 1,0,0", "--adjacency"),
        ("pagerank", "0,1 / 17,4 / 4,0 / 1,17", "--header"),
        ("pagerank", "0,1,2 / 0,1,0.5 / 1,2,3.0 / 2,0,1.5", "--header"),
        ("pagerank", "index,voter,choice,weight / 7,30,14,2 / 9,14,30,5", "--columns"),
        ("pagerank", "0,30,14 / 1,30,33 / 2,14,30 / 3,33,14", "--columns"),
        ("pagerank", "1 pp 2 / 2 pp 3 / 3 pp 1 / 3 pp 2", "--columns"),
        ("pagerank", "# a / b 2 / c 1 / # b / c 3", "LGL"),
        ("svd", "Matrix A / 1 2 3 / 4 5 6 / 7 8 10", "(--header), or a title (--no-header)"),
        ("pca", "ID number,a / 842302,300 / 842517,412 / 84300903,288 / 842302,351", "--exclude"),
        ("pagerank", "3 3 / 1 2 / 2 3 / 3 1", "count the nodes"),
        ("pagerank", "a b / b c / c a / 3 links", "--any-names"),
        ("pagerank", "#x.py / # GMT Fri Jan  8 2027 / # / a 1 / b {} / b 0", "adjacency list"),
        ("pagerank", "a:1 b:1 2 / b:1 c:1 2 / c:1 a:1", "line 3: the weight ''"),
        ("pagerank", "a:1,b:1 / b:1,a:1 / c:1", "line 3: expected a source"),
        ("pagerank", "x,y, / a,b,1 / b,c,2 / c,a,2", "line 1: the weight ''"),
        ("pagerank", "digraph { / a -> b / b -> a / }", "DOT"),
        ("pagerank", "src dst time / a b 1 / a c 2000 / b a 3 / c a 4", "--weight"),
    ],
)
def test_an_ambiguous_file_names_the_option(run, command, text, cause):
    assert cause in run(command, text)


@pytest.mark.parametrize("names", ["400,410,420,430", "1,2,3,4", "0,10,20,50"])
@pytest.mark.parametrize("label", ["", "State,"])
def test_a_scale_within_the_range_of_the_numbers_is_ambiguous(run, names, label):
    rows = [f"{label}{i * 7 % 17}.2,{i * 97 % 337},{i * 31 % 91},{i * 5 % 46}.5" for i in range(50)]
    assert "--header" in run("pca", " / ".join([label + names, *rows]))
    assert run("pca", " / ".join(rows))["n_samples"] == 50


def test_compress_takes_the_options_that_it_advises(run):
    text, options = "w;a;b / x;1,234;2,345 / y;3,100;1,200 / z;2,500;9,100", ["-k", "1"]
    assert "--decimal" in run("compress", text, *options)
    assert run("compress", text, *options, "--decimal", ",")["rows"] == 3


def test_scores_keep_an_excluded_column(run):
    run("pca", "customer,v / 17,1 / 4,5", "--exclude", "Customer", "--scores", "s.csv")
    assert Path("s.csv").read_text("utf-8").split() == ["customer,PC1", "17,-2.0", "4,2.0"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_read_once(cli):
    os.mkfifo("pipe")
    Thread(target=Path("pipe").write_bytes, args=[b"3,1\n1,3\n"], daemon=True).start()
    assert json.loads(cli("eig", "pipe", "--json").stdout)["eigenvalues"] == [2, 4]


@pytest.mark.parametrize("corner", ["gene,", ",", ""])
def test_samples_in_columns(run, corner):
    text = f"Counts / {corner}s1,s2,s3 / g1,1,5,3 / g2,2,2,2"
    found = run("pca", text, "--transpose", "--scores", "s.csv", "--loadings", "l.csv", "-k", 1)
    assert (found["columns"], found["skipped_lines"]) == (["g1", "g2"], [1])
    assert Path("s.csv").read_text("utf-8").split()[1:] == ["s1,-2.0", "s2,2.0", "s3,0.0"]
    assert Path("l.csv").read_text("utf-8").split() == ["column,PC1", "g1,1.0", "g2,0.0"]


def test_the_json_reports_all_that_is_left_out(run):
    text = "Title / tag,a,b,c / 17,1,2,3 / 4,,1,1 / # gap / 9,5,0,8 / Source: a survey"
    found = run("pca", text, "--label", "tag", "--columns", "a,b", "--drop-missing")
    assert (found["label_columns"], found["unused_columns"]) == (["tag"], ["c"])
    assert (found["skipped_lines"], found["dropped_rows"]) == ([1, 5, 7], 1)
    found = run("pagerank", "# links / from,to,year / a,b,1999 / b,a,2001", "--unweighted")
    assert (found["unused_columns"], found["skipped_lines"]) == (["year"], [1])


@pytest.mark.parametrize(("color", "shown"), [("kind", "$k$"), ("size", "size")])
def test_a_plot_is_coloured_and_named_by_columns(run, color, shown):
    rows = (f"{1000 + i * i},{'$k$' if i % 2 else 'j'},{i / 2},{i % 5}" for i in range(24))
    text = " / ".join(["tag,kind,size,b", *rows])
    found = run("pca", text, "--label", "tag", "--color", color, "--plot", "p.svg")
    picture = Path("p.svg").read_text("utf-8")
    assert found["columns"] == ["size", "b"] and shown in picture and "1529" in picture


def test_other_options_do_not_resolve_an_ambiguity(run):
    assert "--adjacency" in run("pagerank", "0,1,1 / 1,0,0 / 1,0,0", "--unweighted")
    assert "--decimal" in run("pca", "n;s;t / a;1.234;987 / b;12;1.500", "--transpose")
    assert "--comments" in run("pca", "n,s,t / a,1,2 / % fat,3,9 / b,5,1", "--transpose")


def test_loadings_go_by_the_files_column_numbers(cli):
    Path("f.csv").write_text("a,1.5,20\nb,2.5,1\nc,4,7\n")
    loadings = cli("pca", "f.csv", "--save-model", "m.npz").stdout.split("Loadings")[1]
    assert "x3" in loadings and "x1" not in loadings
    Path("g.csv").write_text("p,q\n1,2\n")
    assert cli("pca", "g.csv", "--model", "m.npz").exit_code == 0


def test_a_models_names_are_no_column_numbers(run):
    run("pca", "d,2,1 / a,1.5,2 / b,5,7 / c,3,1", "--header", "--save-model", "m.npz")
    assert "no column called" in run("pca", "1.5,2 / 5,7 / 3,1", "--model", "m.npz")
