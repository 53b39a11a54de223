"""PageRank against simply counting links, on a list of `source target` pairs.

Wikipedia's administrator elections are wiki-Vote.txt at https://snap.stanford.edu/data/wiki-Vote.html
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array

import linalg_scratch as ls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges")
    parser.add_argument("--picture", default="pagerank.png")
    options = parser.parse_args()
    names, ends = np.unique(np.loadtxt(options.edges, int), return_inverse=True)
    sources, targets = ends.reshape(-1, 2).T
    links = csr_array((np.ones(len(sources)), (sources, targets)), shape=(len(names),) * 2)
    ranks, votes = ls.pagerank(links), links.sum(axis=0)

    ax = Figure((7, 4.4), layout="constrained").subplots()
    ax.loglog(votes[votes > 0], ranks[votes > 0], ".", markersize=3, alpha=0.4)
    ax.set(xlabel="incoming links", ylabel="PageRank")
    for place, i in enumerate(np.argsort(-ranks)[:5], 1):
        by_count = 1 + np.count_nonzero(votes > votes[i])
        print(
            f"{place}. node {names[i]}: rank {ranks[i]:.5f}, "
            f"{votes[i]:.0f} links (place {by_count} by links)"
        )
        ax.plot(votes[i], ranks[i], "o", color="C3", markersize=4)
        ax.annotate(
            names[i],
            (votes[i], ranks[i]),
            (5, 0),
            textcoords="offset points",
            va="center",
            fontsize=8,
        )
    ax.margins(x=0.1)
    ls.plot.save(ax.figure, options.picture)


if __name__ == "__main__":
    main()
