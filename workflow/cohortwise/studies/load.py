"""Reading studies from YAML: `extends`, overrides from the command line, and one clear message for a bad key."""

import difflib
import importlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from cohortwise.errors import InputError
from cohortwise.paths import CONFIG
from cohortwise.studies.base import BaseStudy

Keys = dict[str, Any]

_KINDS = {"rates": ("studies.schema", "Study"), "prevalence": ("prevalence.schema", "PrevalenceStudy")}
_NOT_INHERITED = ("name", "title", "published")
# These describe a source adapter's data, and mean nothing to a study that brings its own table.
_OF_THE_ADAPTER = (
    *("adapter", "sources", "credit", "columns", "predictors", "categorical", "where", "periods", "min_trials"),
    *("words", "labels", "sensitivity", "checks"),
)


class _Loader(yaml.SafeLoader):
    """Leaves scalars as they were typed, for the schema to convert: NO is Norway, and 010 is not eight."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"the key '{twice[0]}' is given twice")
        return super().construct_mapping(node, deep)


for _tag in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def bundled_studies() -> list[str]:
    return sorted(path.stem for path in (CONFIG / "studies").glob("*.yaml"))


def load_studies(config: Mapping[str, Any]) -> dict[str, BaseStudy]:
    """The studies that Snakemake's config names. Its keys beyond `studies` and `data_dir` override each of them."""
    named = config["studies"]
    references = [part.strip() for part in str(named).split(",")] if not isinstance(named, list) else named
    overrides = {key: value for key, value in config.items() if key not in ("studies", "data_dir")}
    found = [(str(reference), *_keys(str(reference), Path.cwd(), ())) for reference in dict.fromkeys(references)]
    known = {key for kind in _KINDS for key in _schema(kind, "").model_fields} if overrides else set()
    if unknown := sorted(set(overrides) - known):
        raise InputError(f"--config: unknown key '{unknown[0]}'.{_hint(unknown[0], {*known, 'studies', 'data_dir'})}")
    studies: dict[str, BaseStudy] = {}
    for reference, path, keys in found:
        schema = _schema(keys.get("kind", "rates"), path.name)
        own = {key: value for key, value in overrides.items() if key in schema.model_fields}
        study = validate(schema, merge(keys, _resolve(own, Path.cwd(), schema)), path.name)
        if study.name in studies:
            raise InputError(f"{reference}: two studies are called '{study.name}'. Give each its own `name`.")
        studies[study.name] = study
    return studies


def load_study(reference: str | Path, **overrides: Any) -> BaseStudy:
    return next(iter(load_studies({"studies": [str(reference)], **overrides}).values()))


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Keys:
    """Mappings merge key by key, anything else is replaced, and null takes a key away."""
    merged = dict(base)
    for key, value in changes.items():
        if value is None or value == "null":
            merged.pop(key, None)
        elif isinstance(value, Mapping):
            merged[key] = merge(merged[key] if isinstance(merged.get(key), Mapping) else {}, value)
        else:
            merged[key] = value
    return merged


def validate[Schema: BaseModel](schema: type[Schema], keys: Mapping[str, Any], origin: str) -> Schema:
    try:
        return schema.model_validate(keys)
    except ValidationError as error:
        # An unknown key is usually the cause of the missing one beside it.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        place = ".".join(str(part) for part in first["loc"] if not isinstance(part, int))
        if first["type"] == "extra_forbidden":
            problem = f"unknown key '{place}'.{_hint(str(first['loc'][-1]), _fields_at(schema, first['loc'][:-1]))}"
        elif first["type"] == "missing":
            problem = f"the key '{place}' is missing."
        elif first["type"] == "value_error":
            problem = f"{place}{': ' * bool(place)}{first['msg'].removeprefix('Value error, ')}."
        else:
            problem = f"{place}: {first['msg']}, not {first['input']!r}."
        raise InputError(f"{origin}: {problem}") from None


def _fields_at(schema: Any, place: Iterable[str | int]) -> Iterable[str]:
    for part in place:
        field = getattr(schema, "model_fields", {}).get(part)
        schema = field.annotation if field else None
    return getattr(schema, "model_fields", {})


def _hint(key: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(key, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else " config/README.md lists the keys."


def _schema(kind: Any, origin: str) -> type[BaseStudy]:
    if not isinstance(kind, str) or kind not in _KINDS:
        raise InputError(f"{origin}: kind must be one of {', '.join(_KINDS)}, not {kind!r}.")
    module, name = _KINDS[kind]
    return getattr(importlib.import_module(f"cohortwise.{module}"), name)


def _keys(reference: str, folder: Path, children: tuple[Path, ...]) -> tuple[Path, Keys]:
    """A study file's keys over those of its ancestors, with paths and source names resolved."""
    path = CONFIG / "studies" / f"{reference}.yaml" if reference in bundled_studies() else folder / reference
    if not path.is_file():
        raise InputError(f"There is no study '{reference}'. Give a YAML file or one of {', '.join(bundled_studies())}.")
    if path.resolve() in children:
        raise InputError(f"{path.name} extends itself.")
    keys = _read(path)
    inherited: Keys = {}
    if parent := keys.pop("extends", None):
        inherited = _keys(str(parent), path.parent, (*children, path.resolve()))[1]
        dropped = _NOT_INHERITED + (_OF_THE_ADAPTER if "table" in keys and "adapter" in inherited else ())
        inherited = {key: value for key, value in inherited.items() if key not in dropped}
    keys = _resolve(keys, path.parent, _schema(keys.get("kind", inherited.get("kind", "rates")), path.name))
    if isinstance(keys.get("sources"), Mapping):  # a source is replaced whole, so that it keeps no other's digest
        inherited = merge(inherited, {"sources": dict.fromkeys(keys["sources"])})
    return path, {"name": path.stem} | merge(inherited, keys)


def _read(path: Path) -> Keys:
    try:
        keys = yaml.load(path.read_bytes(), _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{path.name} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(keys, dict):
        raise InputError(f"{path.name} is not a study. `cohortwise init` writes one from a table.")
    return keys


def _resolve(keys: Keys, folder: Path, schema: Any) -> Keys:
    """Make the schema's paths absolute, and look source names up in sources.yaml."""
    resolved = dict(keys)
    for key, value in keys.items():
        annotation = schema.model_fields[key].annotation if key in getattr(schema, "model_fields", {}) else None
        if key == "sources" and isinstance(value, Mapping):
            resolved[key] = {role: _source(source) for role, source in value.items()}
        elif isinstance(value, dict):
            resolved[key] = _resolve(value, folder, annotation)
        elif annotation in (Path, Path | None) and isinstance(value, str):
            resolved[key] = (folder / Path(value).expanduser()).resolve()
        elif annotation == tuple[Path, ...] and isinstance(value, list | str):
            names = [value] if isinstance(value, str) else value
            resolved[key] = [(folder / Path(str(name)).expanduser()).resolve() for name in names]
    return resolved


def _source(source: Any) -> Any:
    if isinstance(source, str) and source not in _catalogue():
        raise InputError(f"There is no source '{source}' in config/sources.yaml.")
    return _catalogue()[source] if isinstance(source, str) else source


@cache
def _catalogue() -> Keys:
    return _read(CONFIG / "sources.yaml")
