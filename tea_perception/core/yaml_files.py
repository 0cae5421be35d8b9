"""Reading the YAML files that users hand us."""

from pathlib import Path
from typing import Any

import yaml

from tea_perception.core.errors import InputError

MAX_YAML_BYTES = 1_000_000


def read_mapping(path: Path, *, as_text: bool = False) -> dict[Any, Any]:
    """Return the mapping at the top of a YAML file. `as_text` keeps `no` and `01` as written."""
    if not path.is_file():
        raise InputError(f"{path} does not exist")
    if path.stat().st_size > MAX_YAML_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_YAML_BYTES:,} bytes for a YAML file")
    try:
        content = yaml.load(path.read_bytes(), yaml.BaseLoader if as_text else yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold `name: value` lines")
    return content
