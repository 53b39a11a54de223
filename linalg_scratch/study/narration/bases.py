"""The steps of the methods that build or turn a basis: Lanczos, Arnoldi and subspace iteration."""

from bisect import bisect
from functools import cached_property
from typing import Any

import numpy as np

from ...results import Run
from ...text import counted
from ...trace import Step, Trace
from .frame import Frame, symbol


class Bases:
    """A product is shown only where it is with the matrix itself, and that was kept."""

    def __init__(self, run: Run, trace: Trace) -> None:
        self.run, self.trace = run, trace

    @cached_property
    def switch_indices(self) -> list[int]:
        """The steps at which a Krylov method begins a new attempt."""
        return [i for i, step in enumerate(self.trace) if step.kind == "switch"]

    def get_operator_name(self, index: int) -> str:
        """The operator of this step, as a formula. The index −1 is before the first step."""
        switch_count = bisect(self.switch_indices, index)
        shift = self.trace.initial_shift
        if switch_count:
            shift = self.trace[self.switch_indices[switch_count - 1]].shift
        if self.run.options.get("generalized"):
            return "G⁻¹AG⁻ᵀ" if shift is None else "Gᵀ(A − σB)⁻¹G"
        return "A" if shift is None else "(A − σI)⁻¹"

    @cached_property
    def opening_run(self) -> int:
        """The steps before the first restart or new round."""
        expansions = ((i, s) for i, s in enumerate(self.trace) if s.kind == "expansion")
        breaks = (i for count, (i, step) in enumerate(expansions) if step.indices[1] != count)
        return next(breaks, len(self.trace))

    def goal(self) -> str:
        """For the opening frame."""
        operator = self.get_operator_name(-1)
        if operator == "A":
            return "It does not change; a basis does."
        return _describe_operator(operator)

    def frame(self, i: int, step: Step) -> Frame:
        """Step i."""
        if step.kind == "subspace":
            frame = self._subspace(step, self.trace[i - 1] if i else None)
        elif step.kind == "expansion":
            earlier = (self.trace[j] for j in range(i - 1, max(i - 3, -1), -1))
            before = next((other for other in earlier if other.kind == "expansion"), None)
            is_first = i - 1 in self.switch_indices
            operator = self.get_operator_name(i)
            frame = self._expansion(
                step, None if is_first else before, i < self.opening_run, operator
            )
        elif step.kind == "switch":
            frame = _narrate_switch(step, self.get_operator_name(i))
        else:
            frame = self._ritz_values(step)
        frame.matrix = self.run.matrix
        return frame

    def _expansion(self, step: Any, before: Any, unbroken: bool, operator: str) -> Frame:
        a = self.run.matrix if operator == "A" else None
        j, is_arnoldi, stage = step.indices[1], step.values is not None, ""
        v = symbol("v", j)
        along = "all of the basis" if is_arnoldi else "itself and the one before" if j else "itself"
        sentence = f"Multiply {v} by {operator}, and take out its parts along {along}."
        if before is None:
            stage = "first round"
        elif j == 0:
            stage = "new round"
            sentence = (
                f"A new round looks for what may have been missed, from a random start. {sentence}"
            )
        elif j != before.indices[1] + 1:
            stage = "restart"
            sentence = f"The basis was full, so its best {counted(j, 'combination')} replace it. "
            sentence += f"Multiply {v} by {operator}, and take out its parts along all of them."
        elif not before.residual:
            sentence = f"Nothing was left, so {v} is a new random direction. {sentence}"
        numbers = {v: step.vector}
        if a is not None:
            numbers[f"A·{v}"] = product = a @ step.vector
        if is_arnoldi:
            numbers[f"column {j + 1} of H, each vᵢᵀA·{v} and then the length left"] = step.values
        else:
            alpha, beta = symbol("α", j), symbol("β", j)
            numbers[alpha] = step.value
            if a is not None and unbroken:
                rest, formula = product - step.value * step.vector, f"w = A·{v} − {alpha}·{v}"
                if before is not None:
                    rest = rest - before.residual * before.vector
                    formula += f" − {symbol('β', j - 1)}·{symbol('v', j - 1)}"
                numbers[formula] = np.where(abs(rest) < 1e-14 * abs(product).max(), 0.0, rest)
            numbers[f"{beta}, the length left"] = step.residual
        return Frame(f"basis vector {j + 1}", sentence, numbers, vector=step.vector, stage=stage)

    def _ritz_values(self, step: Step) -> Frame:
        wanted, small = step.indices[0], "H" if self.run.method == "arnoldi" else "T"
        sentence = f"The eigenvalues of the small matrix {small} are the Ritz values. "
        if wanted:
            sentence += (
                f"These are the {counted(wanted, 'best one')} so far."
                if wanted > 1
                else "This is the best so far."
            )
            numbers = {"Ritz values": step.values, "worst residual": step.residual}
            return Frame("Ritz values", sentence, numbers, error=step.residual)
        sentence += "None of this round's beats those already found."
        return Frame("Ritz values", sentence, {"its best": step.values})

    def _subspace(self, step: Step, before: Step | None) -> Frame:
        assert step.basis is not None
        numbers: dict[str, Any] = {}
        if self.run.method == "randomized_svd":
            sentence = "Multiply random vectors by A, and make the products orthonormal."
            if before is not None:
                sentence = (
                    "A power step: multiply Q by Aᵀ and then by A, making it orthonormal each time."
                )
            numbers = {"Q": step.basis, "singular values of QᵀA": step.values}
        else:
            sentence = "The start, made orthonormal."
            if before is not None:
                sentence = "Multiply by A, and make the columns orthonormal again by Gram-Schmidt."
                numbers = {} if self.run.matrix is None else {"A·Q": self.run.matrix @ before.basis}
            numbers |= {"Q": step.basis, "eigenvalues of QᵀAQ": step.values}
            numbers["worst residual"] = step.residual
        heading, first = f"iterate {step.indices[1]}", step.basis[:, 0]
        return Frame(
            heading, sentence, numbers, vector=first, error=step.residual, stage="iterates"
        )


def _describe_operator(operator: str) -> str:
    values = ", whose eigenvalues are 1 / (λ − σ)" if "σ" in operator else ""
    root = " Here B = G·Gᵀ." if "G" in operator else ""
    return f"The recurrence runs on {operator}{values}.{root}"


def _narrate_switch(step: Step, operator: str) -> Frame:
    sentence = (
        "The steps so far have not given acceptable pairs, so a new attempt begins. "
        + _describe_operator(operator)
    )
    return Frame(
        "switch", sentence, {} if step.shift is None else {"σ": step.shift}, stage="switch"
    )
