"""PageRank: where a random surfer spends their time.

Brin and Page (1998).

With probability d the surfer follows a link, chosen in proportion to its weight. Otherwise, or if
there is no way out, they jump to a node drawn from the personalization p. The ranks are the
dominant eigenvector of that walk, with eigenvalue 1, and power iteration finds it.

One step shrinks the distance between any two distributions, summed over the nodes, by d at least.
So a step that moves the ranks by δ in all leaves them within δ·d / (1 − d) of the answer.
"""

import math
import numbers
import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike
lazy from scipy.sparse import csr_array

from .. import inputs
from ..primitives.blas.forms import Operator
from ..primitives.blas.matvec import multiply
from ..primitives.blas.vectors import allocate_vectors
from ..primitives.operators.wrapping import wrap_matrix
from ..primitives.runtime.jit import kernel
from ..primitives.runtime.threads import pieces
from ..primitives.simd.lanes import Array, total, wide_lanes
from ..results import ConvergenceError

DEFAULT_TOL = 1e-9
_MOST_ITERATIONS = 1_000_000


def pagerank(
    links: Any,
    *,
    damping: float = 0.85,
    personalization: Any = None,
    tol: float | None = None,
) -> Any:
    """The PageRank of every node, as an array that sums to 1, or for a graph a dictionary by node.

    Args:
        links: A square array or SciPy sparse matrix; `links[i, j]` is the weight of i → j. Or a
            NetworkX graph, whose edges may have a "weight", and count both ways if undirected.
        damping: The chance of following a link, from 0 up to but not including 1.
        personalization: A weight for each node, by which jumps land. The default is even. A
            dictionary or a pandas Series is matched by node, and may leave some out.
        tol: A bound on the sum of the errors of all the ranks. The default is 1e-9.

    Raises:
        LinAlgError: A weight is negative or not finite.
    """
    if not isinstance(damping, int | float | np.number) or not 0 <= float(damping) < 1:
        raise ValueError(
            f"damping must be at least 0 and below 1, not {damping!r}; "
            "at 1 the ranks need not be unique"
        )
    tol, damping = inputs.tolerance(tol, DEFAULT_TOL), float(damping)
    if isinstance(links, getattr(sys.modules.get("networkx"), "Graph", ())):
        nodes, links, personalization = _from_graph(links, personalization)
        by_index = pagerank(links, damping=damping, personalization=personalization, tol=tol)
        return dict(zip(nodes, by_index.tolist(), strict=True))
    labels, links = getattr(links, "axes", [None])[0], _checked_weights(links)  # A frame's index.
    if hasattr(personalization, "items"):
        nodes = [*(range(links.shape[0]) if labels is None else labels)]
        # A Series whose labels are not a matrix's row numbers is a plain sequence.
        if labels is not None or {*personalization.keys()} <= {*nodes}:
            personalization = _order_by_node(personalization, nodes)
    walk = wrap_matrix(links, square=True)
    n = walk.shape[0]
    if n == 0:
        return np.zeros(0, walk.dtype)
    ranks, jump, share, _, _, inflow = room = allocate_vectors(6, n)
    ranks[:n] = jump[:n] = _distribution(personalization, n)
    share[:n] = 1.0
    outgoing = walk.multiply(share)
    if not (outgoing.max() < 1e150 and outgoing.min(initial=1.0, where=outgoing > 0) > 1e-150):
        walk = wrap_matrix(_rows_rescaled(links), square=True)
        outgoing = walk.multiply(share)
    share[:] = damping / np.where(outgoing > 0, outgoing, np.inf)

    # Only jumps reach a node that has no link in, so what it sends is known but for a factor.
    linked = walk.adjoint.multiply(share) > 0
    if (from_sources := share * jump * ~linked).any():
        inflow[:] = walk.adjoint.multiply(from_sources)
    share *= linked
    jumped = 1.0

    # Any start is within 2 of the answer, so this many steps suffice even if rounding hides it.
    enough = math.ceil(math.log(max(tol, 1e-17) / 2) / math.log(damping)) if damping else 0
    small_move = tol * (1 - damping) / (damping or 1.0)
    for first, last in pieces(min(enough, _MOST_ITERATIONS), walk.work / 8):
        settled, jumped = walk.adjoint.run(
            last - first, surf, room, jumped, small_move, last - first
        )
        if settled:
            break
    else:
        if enough > _MOST_ITERATIONS:
            raise ConvergenceError(
                f"damping={damping} is too near 1 to converge on this graph", ranks[:n]
            )
    return np.asarray(ranks[:n] / ranks.sum(), walk.dtype)


@kernel
def surf(incoming: Operator, room: Array, jumped: float, small_move: float, steps: int) -> Any:
    """Take up to this many steps. Return whether the last moved little enough, and who jumped."""
    ranks, jump, share, sent, received = room[0], room[1], room[2], room[3], room[4]
    inflow = room[5]  # from the nodes without links in, for each surfer who jumped
    for _ in range(steps):
        followed = moved = 0.0
        for at in wide_lanes(ranks, 0, len(ranks)):
            sent[at] = ranks[at] * share[at]
        multiply(incoming, sent, received)
        for at in wide_lanes(ranks, 0, len(ranks)):
            received[at] += jumped * inflow[at]
            followed += received[at]
        jumped = max(1 - total(followed), 0.0)  # Everyone who did not follow a link.
        for at in wide_lanes(ranks, 0, len(ranks)):
            updated = received[at] + jumped * jump[at]
            moved += abs(updated - ranks[at])
            ranks[at] = updated
        if total(moved) <= small_move:
            return True, jumped
    return False, jumped


def _from_graph(graph: Any, jumps: Any) -> tuple[list[Any], Any, Any]:
    """Its nodes, and the links and the personalization in their order."""
    nodes = list(graph)
    for source, target, weight in graph.edges(data="weight", default=1):
        if not (isinstance(weight, numbers.Real) and 0 <= float(weight) < math.inf):
            edge = f"the edge from {source!r} to {target!r}"
            raise LinAlgError(f"{edge} has the weight {weight!r}, not a number of 0 or more")
    if hasattr(jumps, "items"):
        jumps = _order_by_node(jumps, nodes)
    as_matrix = sys.modules["networkx"].to_scipy_sparse_array
    return nodes, as_matrix(graph, dtype=float) if nodes else np.zeros((0, 0)), jumps


def _order_by_node(weights: Mapping[Hashable, float], nodes: Sequence[Hashable]) -> list[float]:
    """The weights of a dictionary or a pandas Series, in the order of the nodes."""
    totals = dict.fromkeys(nodes, 0.0)
    for node, weight in weights.items():
        if node not in totals:
            raise ValueError(f"personalization names {node!r}, which is not in the graph")
        totals[node] += weight
    return [totals[node] for node in nodes]


def _checked_weights(links: Any) -> Any:
    sparse = inputs.is_sparse(links)
    links = links if sparse else inputs.as_numbers(links, "links")
    inputs.require_shape(links.shape, square=True)
    inputs.require_real(links, "pagerank")
    inputs.require_memory(64 * links.shape[0], links.shape)
    if sparse and links.format != "csc":
        links = links.tocsr()
    weights = links.data if sparse else links
    if weights.size and not 0 <= weights.min() <= weights.max() < math.inf:
        inputs.require_finite(links, "links")
        # Repeated entries add up, and SciPy would add them in place.
        for i, j in zip(*(links.copy() < 0).nonzero(), strict=True):
            raise LinAlgError(f"links[{i}, {j}] is {links[i, j]}; a weight cannot be negative")
    return links


def _rows_rescaled(links: Any) -> Any:
    """The same walk with each row's largest weight 1, for sums that would overflow or underflow."""
    links = csr_array(links, dtype=np.float64, copy=True)
    links.eliminate_zeros()
    links.data /= np.repeat(links.max(axis=1).toarray().ravel(), np.diff(links.indptr))
    return links


def _distribution(weights: ArrayLike | None, n: int) -> Any:
    if weights is None:
        return 1 / n
    p = inputs.to_vector(weights, "personalization", n)
    if p.min() < 0:
        raise LinAlgError(
            f"personalization[{p.argmin()}] is {p.min()}; a weight cannot be negative"
        )
    if not p.any():
        raise ValueError("personalization is all zero, so a jump would have nowhere to land")
    p /= p.max()
    return p / p.sum()
