"""Building blocks of a report, for any kind of study. Text is escaped unless it is Markup."""

import base64
import io
import platform
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from cohortwise.files import atomic, write_text
from cohortwise.report.wording import number
from cohortwise.sampling.toolchain import cmdstan_version

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A heading, or a heading and how to write each cell.
Column = str | tuple[str, Callable[[Any], str]]
_PACKAGES = ("cohortwise", "snakemake", "cmdstanpy", "arviz-stats", "numpy", "scipy", "pandas", "matplotlib")


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("cohortwise.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True)


class Section:
    """Collects one section's HTML, and saves its figures under figures/NAME."""

    def __init__(self, folder: Path, name: str, fingerprint: str) -> None:
        self.folder, self.name, self.fingerprint = folder, name, fingerprint
        self._html: list[Markup] = []
        self._figures: dict[str, bytes] = {}

    def _add(self, block: str, **values: Any) -> None:
        self._html.append(Markup(getattr(_templates().get_template("blocks.html.j2").module, block)(**values)))

    def heading(self, text: str) -> None:
        self._add("heading", text=text, name=self.name)

    def subheading(self, text: str) -> None:
        self._add("subheading", text=text)

    def text(self, *sentences: str | None, style: str = "") -> None:
        """A paragraph of the sentences that are not empty. The styles are `lead` and `warning`."""
        self._add("paragraph", sentences=[each for each in sentences if each], style=style)

    def points(self, points: Iterable[tuple[str, str]]) -> None:
        """A list whose items open in bold."""
        self._add("points", points=list(points))

    def table(
        self,
        frame: pd.DataFrame,
        columns: Mapping[str, Column],
        caption: str,
        *,
        folded: bool = False,
        limit: int = 300,
    ) -> None:
        """A long table is folded away, and cut at `limit` rows. An empty one is left out."""
        if frame.empty:
            return
        shown, headings, cells = frame.head(limit), [], []
        for name, column in columns.items():
            heading, write = column if isinstance(column, tuple) else (column, _write)
            headings.append((heading, pd.api.types.is_numeric_dtype(shown[name]) and shown[name].dtype != bool))
            cells.append(["–" if pd.isna(value) else write(value) for value in shown[name].tolist()])
        rows = list(zip(*cells, strict=True))
        self._add(
            "table", headings=headings, rows=rows, caption=caption, total=len(frame), folded=folded or len(rows) > 24
        )

    def figure(self, name: str, figure: Figure, caption: str, *, folded: bool = False) -> None:
        content = io.BytesIO()
        figure.savefig(content, format="png", metadata={"Source": f"cohortwise, locked table {self.fingerprint}"})
        self._figures[name] = content.getvalue()
        self._add("figure", data=base64.b64encode(self._figures[name]).decode(), caption=caption, folded=folded)

    @property
    def html(self) -> Markup:
        return Markup("\n").join(self._html)

    def save(self) -> None:
        """As parts/NAME.html and the folder figures/NAME."""
        figures = self.folder / "figures" / self.name
        shutil.rmtree(figures, ignore_errors=True)
        figures.mkdir(parents=True)
        for name, content in self._figures.items():
            with atomic(figures / f"{name}.png") as temporary:
                temporary.write_bytes(content)
        write_text(self.folder / "parts" / f"{self.name}.html", self.html)


def _write(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if isinstance(value, int | float) else str(value)


def write_report(
    answer: Section,
    sections: Sequence[str],
    *,
    title: str,
    simulated: bool,
    credit: str | None,
    seed: int,
    sources: Mapping[str, Mapping[str, str]],
) -> None:
    """report.html: the answer, then the saved sections of these names, then where it all came from."""
    parts = [
        answer.html,
        *(Markup((answer.folder / "parts" / f"{name}.html").read_bytes().decode()) for name in sections),
    ]
    contents = [
        (name, part.partition("</h2>")[0].striptags())
        for name, part in zip([answer.name, *sections], parts, strict=True)
    ]
    page = (
        _templates()
        .get_template("page.html.j2")
        .render(
            title=title,
            simulated=simulated,
            contents=contents,
            parts=parts,
            credit=credit,
            seed=seed,
            sources=sources.values(),
            fingerprint=answer.fingerprint,
            versions={"Python": platform.python_version()}
            | {name: _version(name) for name in _PACKAGES}
            | {"CmdStan": cmdstan_version()},
        )
    )
    write_text(answer.folder / "report.html", page)


def _version(package: str) -> str:
    try:
        return version(package)
    except ModuleNotFoundError:  # a checkout that is run without being installed
        return "not installed"
