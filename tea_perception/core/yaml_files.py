"""Reading the YAML files that users hand us, as ROS and OpenCV write them too."""

import re
from pathlib import Path
from typing import Any

import yaml

from tea_perception.core.errors import InputError

MAX_YAML_BYTES = 1_000_000


class _Loader(yaml.SafeLoader):
    """Reads as ROS does: `2e-3` is a number, and a repeated section adds to the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        own = sum(key.tag != "tag:yaml.org,2002:merge" for key, _ in node.value)
        self.flatten_mapping(node)
        inherited = len(node.value) - own
        sections: dict[str, yaml.MappingNode] = {}
        for index, (key, value) in enumerate(node.value[inherited:], inherited):
            if isinstance(key, yaml.ScalarNode) and isinstance(value, yaml.MappingNode):
                if first := sections.get(key.value):
                    value = yaml.MappingNode(value.tag, first.value + value.value)
                sections[key.value], node.value[index] = value, (key, value)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?$"),
    list("-+.0123456789"),
)
_Loader.add_constructor("tag:yaml.org,2002:opencv-matrix", _Loader.construct_yaml_map)  # type: ignore[type-var]


def read_mapping(path: Path, *, as_text: bool = False) -> dict[Any, Any]:
    """Return the mapping at the top of a YAML file. `as_text` keeps `no` and `01` as written."""
    if not path.is_file():
        raise InputError(f"{path} does not exist")
    if path.stat().st_size > MAX_YAML_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_YAML_BYTES:,} bytes for a YAML file")
    # OpenCV's first line is no valid directive, and `ros2 topic echo` ends on an empty document.
    data = path.read_bytes().replace(b"%YAML:", b"#", 1)
    try:
        documents = list(filter(None, yaml.load_all(data, yaml.BaseLoader if as_text else _Loader)))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if len(documents) > 1:
        raise InputError(f"{path} holds {len(documents)} documents, parted by `---`; keep one")
    if not documents or not isinstance(documents[0], dict):
        raise InputError(f"{path} must hold `name: value` lines")
    return documents[0]
