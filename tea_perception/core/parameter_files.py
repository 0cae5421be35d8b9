"""What a ROS parameter file gives to one node, read without ROS."""

import logging
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from tea_perception.core.errors import InputError
from tea_perception.core.yaml_files import read_mapping

ROS_PREFIXES = ("qos_overrides", "start_type_", "use_sim_time", "diagnostic_updater")
"""The parameters that ROS itself declares for a node start so."""
_KEY = "ros__parameters"
_MAX_NAMESPACE_LEVELS = 4
_MAX_SECTIONS = 10_000
_log = logging.getLogger(__name__)


class _Section(NamedTuple):
    name: str
    """A node's full name, in which `*` stands for one level and `**` for any number."""
    values: dict[Any, Any]

    def reaches(self, full_name: str) -> bool:
        wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
        levels = (wildcards.get(level, f"/{level}") for level in self.name.split("/")[1:])
        return bool(re.fullmatch("".join(levels), full_name))


def read_parameters(path: Path, node: str, known: Collection[str]) -> dict[Any, Any]:
    """Return the values for a node that declares `known`. Plain `name: value` lines will do too."""
    values = read_mapping(path)
    if any(isinstance(value, dict) for value in values.values()):
        try:
            values = _for_node(_sections(values), node, known)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return {name: v for name, v in values.items() if not str(name).startswith(ROS_PREFIXES)}


def _sections(content: dict[Any, Any]) -> list[_Section]:
    visited = 0

    def below(name: str, inner: object, level: int) -> Iterator[_Section]:
        nonlocal visited
        if (visited := visited + 1) > _MAX_SECTIONS or level > _MAX_NAMESPACE_LEVELS:
            raise InputError("its sections are too many, or nested too deeply")
        if not isinstance(inner, dict):
            raise InputError(f"{name[1:]} is not under `{_KEY}`; check its spelling and indent")
        for key, value in inner.items():
            if key != _KEY:
                yield from below(f"{name}/{str(key).strip('/')}", value, level + 1)
            elif not re.fullmatch(r"(/(\w+|\*\*?))+", name):
                raise InputError(f"ROS allows only letters, digits and _ in a node's name: {name}")
            elif isinstance(value or {}, dict):
                yield _Section(name, value or {})
            else:
                raise InputError(f"the `{_KEY}` of {name} must hold `name: value` lines")

    return list(below("", content, 0))


def _for_node(sections: list[_Section], node: str, known: Collection[str]) -> dict[Any, Any]:
    """Merge, in the file's order, the sections that reach the one node that the file is for."""
    own = [s for s in sections if s.name.rpartition("/")[2] in (node, "*", "**")]
    if not own:
        names = ", ".join(section.name for section in sections) or "no node"
        raise InputError(f"it has no `{_KEY}` for `{node}` or `/**`, only for {names}")
    full_names = (_example(section.name, node) for section in own)
    if not any(all(section.reaches(name) for section in own) for name in full_names):
        raise InputError(f"it has parameters for several nodes, {[s.name for s in own]}; keep one")
    for section in sections:
        if section not in own and section.values:
            _check_other(section, node, known)
    return {name: value for section in own for name, value in section.values.items()}


def _example(name: str, node: str) -> str:
    """Return the full name of a node that a section reaches."""
    namespace = name.rpartition("/")[0]
    return f"{namespace.replace('/**', '').replace('*', 'any')}/{node}"


def _check_other(section: _Section, node: str, known: Collection[str]) -> None:
    """ROS would pass over a misspelt name without a word, and a reach box with it."""
    if get_close_matches(section.name.rpartition("/")[2].lower(), [node], cutoff=0.85):
        raise InputError(f"ROS would not give {section.name} to `{node}`; is its name misspelt?")
    if all(name in known for name in section.values):
        _log.warning("the parameters of %s are not used: they are not for `%s`", section.name, node)
