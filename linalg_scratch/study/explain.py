"""A traced run as a worked solution, or as a player in a web page or notebook."""

import html
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

lazy from IPython.display import display

from ..files import PathLike, atomic_write
from ..text import counted
from . import typesetting
from .narration import Narrator
from .narration.frame import Frame
from .player import LARGEST_SIDE, render_page

_FIRST_STEPS, _LAST_STEPS = 16, 4
_DOCUMENT = """\\documentclass{article}
\\usepackage{amsmath}
\\usepackage[margin=2cm]{geometry}
\\begin{document}

%s

\\end{document}
"""


class Explanation:
    """What `explain` returns. `str()` is the worked solution.

    A notebook shows the player, and below it the solution typeset. Of a long run, each form keeps
    the first 16 steps and the last 4, unless `abridge` is False.
    """

    def __init__(self, result: Any, norm: Any = 2) -> None:
        if norm not in (2, "2", "inf", math.inf):
            raise ValueError(f'norm must be 2 or "inf", not {norm!r}')
        self.narrator = Narrator(result, by_largest=norm not in (2, "2"))
        self.title = self.narrator.title
        if self.narrator.iterates.by_largest and not self.narrator.has_iterates:
            raise ValueError("norm is a convention of power iteration and inverse iteration only")

    def text(self, abridge: bool = True) -> str:
        """The worked solution, for a terminal."""
        parts = self._parts(typesetting.as_text, str, abridge)
        return "\n\n".join([f"{self.title}\n{self.narrator.conventions}", *parts])

    def markdown(self, abridge: bool = True) -> str:
        """The same in Markdown, with the mathematics between dollar signs."""
        parts = self._parts(typesetting.as_markdown, str, abridge)
        return "\n\n".join([f"## {self.title}", self.narrator.conventions, *parts]) + "\n"

    def latex(self, abridge: bool = True, document: bool = True) -> str:
        """The same in LaTeX: a whole document, or else a section for one that has amsmath."""
        prose = typesetting.prose
        heading = f"\\section*{{{prose(self.title)}}}\n{prose(self.narrator.conventions)}"
        section = "\n\n".join([heading, *self._parts(typesetting.as_latex, prose, abridge)])
        return _DOCUMENT % section if document else section

    def html(self) -> str:
        """The player, as one page that needs no network."""
        return render_page(self.title, self.narrator)

    def save(self, path: PathLike) -> None:
        """Write the whole solution if the name ends in .txt, .md or .tex, and else the player."""
        forms = {".txt": self.text, ".md": self.markdown, ".tex": self.latex}
        form = forms.get(Path(path).suffix.lower())
        content = form(abridge=False) if form else self.html()
        with atomic_write(path) as file:
            file.write(content.encode())

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def _repr_html_(self) -> str:
        page, title = html.escape(self.html()), html.escape(self.title)
        return (
            f'<iframe srcdoc="{page}" title="{title}" sandbox="allow-scripts" '
            'style="width:100%;height:820px;border:0"></iframe>'
        )

    def _ipython_display_(self) -> None:
        if not self.narrator.dense or max(self.narrator.trace.shape) <= LARGEST_SIDE:
            display({"text/html": self._repr_html_(), "text/plain": ""}, raw=True)
        display({"text/markdown": self.markdown(), "text/plain": self.text()}, raw=True)

    def _parts(
        self, form: Callable[[Frame, Any], str], prose: Callable[[str], str], abridge: bool
    ) -> Iterator[str]:
        narrator, count = self.narrator, len(self.narrator)
        left_out = count - _FIRST_STEPS - _LAST_STEPS if abridge else 0

        def step(i: int) -> str:
            frame = narrator.frame(i)
            changes = narrator.dense and frame.stage != "counts"
            return form(frame, narrator.error_name if changes else None)

        yield form(narrator.opening(), "")
        if left_out > 1:
            yield from map(step, range(_FIRST_STEPS))
            yield prose(f"… {counted(left_out, 'step')} left out …")
        yield from map(step, range(count - _LAST_STEPS if left_out > 1 else 0, count))
        yield form(narrator.closing(), None)


def explain(result: Any, *, norm: Any = 2) -> Explanation:
    """Explain a run that was made with `trace=True`, or the `ConvergenceError` that it raised.

    `print(explain(result))` is a worked solution, and `explain(result).save("steps.html")` writes a
    player as one file. A notebook shows both.

    Args:
        result: The run.
        norm: How power and inverse iteration scale their vectors: 2 for length 1, or "inf" for a
            largest entry of 1, as many first courses do.
    """
    return Explanation(result, norm)
