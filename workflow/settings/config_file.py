"""Checks config.yaml as YAML, before Snakemake reads it."""

from pathlib import Path

import yaml

from gradatim.scoring.errors import InputError


def holds_settings(path: Path) -> bool:
    """False for a file that is missing or all comments, which Snakemake would refuse."""
    if not path.exists():
        return False
    try:
        with path.open("rb") as stream:
            root = yaml.compose(stream, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    waiting, seen = [root], set()
    while waiting:
        node = waiting.pop()
        if id(node) not in seen:  # an alias may point back at its parent
            seen.add(id(node))
            waiting += _children(node, path)
    return root is not None


def _children(node: yaml.Node | None, path: Path) -> list[yaml.Node]:
    """Refuses a repeated key: YAML keeps the last, and a second `train:` would drop files unseen."""
    if not isinstance(node, yaml.MappingNode):
        return node.value if isinstance(node, yaml.SequenceNode) else []
    keys = set()
    for key, _ in node.value:
        if str(key.value) in keys:
            raise InputError(
                f"{path}, line {key.start_mark.line + 1}: '{key.value}' is given twice."
            )
        keys.add(str(key.value))
    return [value for _, value in node.value]
