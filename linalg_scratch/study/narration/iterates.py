"""The steps of power iteration and inverse iteration, in either convention for scaling."""

from functools import cached_property
from typing import Any

import numpy as np

from ...inputs import Array
from ...results import Run
from ...trace import Step, Trace
from .frame import Frame, length, symbol


class Iterates:
    """With `by_largest`, a vector's largest entry is 1. Otherwise its length is."""

    def __init__(self, run: Run, trace: Trace, by_largest: bool) -> None:
        self.run, self.trace, self.by_largest = run, trace, by_largest
        self.deflation = run.options.get("deflation")
        self.changes_matrix = self.deflation in ("hotelling", "wielandt")
        self.scaling = "so that its largest entry is 1" if by_largest else "to length 1"

    @cached_property
    def found(self) -> list[Any]:
        """The pairs that were deflated."""
        return [step for step in self.trace if step.kind == "deflation"]

    def scaled(self, v: Any) -> Array:
        """A unit vector in this convention."""
        return v / v[largest(v)] if self.by_largest and v.any() else v

    def matrix(self, pairs: int) -> Array | None:
        """The matrix that is multiplied, once this many pairs are found."""
        a = self.run.matrix
        if a is None or not self.changes_matrix:
            return a
        for step in self.found[:pairs]:
            u, pivot = step.vector, abs(step.vector).argmax()
            row = step.value * u if self.deflation == "hotelling" else a[pivot] / u[pivot]
            a = a - np.outer(u, row)
        return a

    def frame(self, step: Step, before: Step | None) -> Frame:
        """Any step."""
        pair, count = step.indices
        if step.kind == "deflation":
            frame = self._deflation(step)
        elif step.kind == "pairing":
            frame = self._rescue(step)
        elif step.shift is not None:
            frame = self._solve(step, self.run.start if before is None else before.vector)
        else:
            frame = self._product(step, before if count > 1 else None)
        frame.matrix = self.matrix(pair + (step.kind == "deflation"))
        frame.vector, frame.error, frame.pair = self.scaled(step.vector), step.residual, pair
        frame.stage = "iterates" if step.shift is not None else f"pair {pair + 1}"
        return frame

    def _product(self, step: Step, before: Step | None) -> Frame:
        (pair, count), numbers = step.indices, {}
        heading = f"pair {pair + 1}, iterate {count - 1}"
        if before is None:
            sentence = f"The start vector, scaled {self.scaling}."
        elif before.kind == "pairing":
            sentence, numbers = f"Scale w {self.scaling}.", self._scaling(self._rescued(before))
        else:
            sentence, v = f"Multiply by A, and scale {self.scaling}.", self.scaled(before.vector)
            if pair and not self.changes_matrix:
                sentence = f"Multiply by A, take out the known vectors, and scale {self.scaling}."
            numbers = self._products(pair, v)
            if numbers:
                w = [*numbers.values()][-1]
                estimate = {"estimate of λ, w's entry where v was 1": w[largest(v)]}
                numbers |= (estimate if self.by_largest else {}) | self._scaling(w)
        return Frame(heading, sentence, numbers | self._state(step, numbers))

    def _products(self, pair: int, v: Array) -> dict[str, Any]:
        """A·v, and then w, unless the matrix was too large to keep."""
        if (a := self.matrix(pair)) is None:
            return {}
        if self.changes_matrix or not pair:
            return {"w = A·v": a @ v}
        known = np.array([step.vector for step in self.found[:pair]])
        return {"A·v": a @ v, "w = A·v − Σ (uᵀA·v)·u": a @ v - known @ (a @ v) @ known}

    def _solve(self, step: Step, before: Any) -> Frame:
        mu: Any = step.shift if step.shifts is None else step.shifts[0]
        sentence, numbers = f"Solve (A − μI)·w = v, and scale w {self.scaling}.", {"shift μ": mu}
        if step.shifts is not None and not np.iscomplexobj(before) and step.indices[1] > 1:
            sentence = (
                "The iterates circle in a plane, so a complex pair is nearest. As a rescue, the "
                f"shift moves to A's eigenvalue in that plane. {sentence}"
            )
        if self.run.matrix is not None and step.vector is not None:
            v, new = self.scaled(before), step.vector
            back = self.run.matrix @ new - mu * new  # a multiple of v
            if length(back) > 1e-9 * (length(self.run.matrix @ new) + abs(mu)):
                w = new * (v[largest(v)] / back[largest(v)])
                numbers |= {"w": w}
                if self.by_largest and w[largest(v)]:
                    numbers["estimate of λ, μ + 1 / (w's entry where v was 1)"] = (
                        mu + 1 / w[largest(v)]
                    )
                numbers |= self._scaling(w)
            else:
                sentence += (
                    " The shift is all but an eigenvalue, so w is huge, and its sign chance."
                )
        return Frame(f"iterate {step.indices[1]}", sentence, numbers | self._state(step, numbers))

    def _scaling(self, w: Any) -> dict[str, Any]:
        if w is None:
            return {}
        return {"largest entry m": w[largest(w)]} if self.by_largest else {"‖w‖": length(w)}

    def _state(self, step: Step, working: dict[str, Any]) -> dict[str, Any]:
        name = (
            "v = w / ‖w‖"
            if "‖w‖" in working
            else "v = w / m"
            if "largest entry m" in working
            else "v"
        )
        value = step.value if step.values is None else step.values[0]
        return {
            name: self.scaled(step.vector),
            "Rayleigh quotient": value,
            "residual": step.residual,
        }

    def _deflation(self, step: Step) -> Frame:
        how = "take its direction u out of every later product"
        assert step.vector is not None
        numbers = {"λ": step.value, "u, of length 1": step.vector}
        if self.changes_matrix:
            term = "λ·u·uᵀ"
            if self.deflation == "wielandt":
                pivot = int(abs(step.vector).argmax())
                term = f"u·(row {pivot + 1} of A) / {symbol('u', pivot)}"
            how = f"subtract {term} from the matrix, which turns λ into 0"
            if (a := self.matrix(step.indices[0] + 1)) is not None:
                numbers[f"the new A = A − {term}"] = a
        return Frame("deflation", f"Pair {step.indices[0] + 1} has converged, so {how}.", numbers)

    def _rescue(self, step: Step) -> Frame:
        sentence = (
            "The iterate flips between two directions, and would for ever: +λ and −λ are both "
            "eigenvalues, so power iteration fails here. This rescue is no part of it. Since "
            "A²·v = λ²·v, the vector A·v + λ·v is an eigenvector for λ."
        )
        numbers, w = {"λ": step.value}, self._rescued(step)
        return Frame("rescue", sentence, numbers | ({} if w is None else {"w = A·v + λ·v": w}))

    def _rescued(self, step: Step) -> Any:
        v = self.scaled(step.vector)
        products = [*self._products(step.indices[0], v).values()]
        return products[-1] + step.value * v if products else None


def largest(v: Any) -> int:
    """The place of the largest magnitude. The first wins a tie."""
    return int(np.argmax(abs(v) >= abs(v).max() * (1 - 1e-9)))
