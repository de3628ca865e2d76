"""What every kind of study has."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from cohortwise.models.settings import Settings

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$", max_length=100)]


class Source(Settings):
    """A public file, or one that a generator makes in its layout."""

    file: Annotated[str, Field(pattern=r"^[^/\\.][^/\\]*$")]
    url: str | None = None
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None
    pattern: str | None = None  # other file names that serve, as a regular expression
    generator: str | None = None  # a module of the package with `write_files(folder)`


class BaseStudy(Settings):
    name: Name
    title: str | None = None
    seed: Annotated[int, Field(ge=0)] = 2026
    sources: dict[str, Source] = Field(default_factory=dict)
    credit: str | None = None

    @property
    def simulated(self) -> bool:
        return any(source.generator for source in self.sources.values())

    @property
    def own_files(self) -> dict[str, Path]:
        """The user's own tables, by role."""
        return {}
