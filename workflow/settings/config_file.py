"""Checks config.yaml as YAML, before Snakemake reads it."""

from pathlib import Path

import yaml

from gradatim.scoring.errors import InputError

MOST_VALUES = 200_000


def holds_settings(path: Path) -> bool:
    """False for a file that is missing or all comments, which Snakemake would refuse."""
    if not path.exists():
        return False
    try:
        with path.open("rb") as stream:
            root = yaml.compose(stream, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None
    _count_values(root, path, {})
    return root is not None


def _count_values(node: yaml.Node | None, path: Path, counts: dict[int, int]) -> int:
    """Counts a node's values as they would be with each alias written out, and stops at too many."""
    if id(node) not in counts:
        counts[id(node)] = MOST_VALUES  # so that an alias of its own parent is too many
        counts[id(node)] = 1 + sum(
            _count_values(each, path, counts) for each in _children(node, path)
        )
    if counts[id(node)] >= MOST_VALUES:
        raise InputError(
            f"{path} holds over {MOST_VALUES:,} values, once its aliases are written out."
        )
    return counts[id(node)]


def _children(node: yaml.Node | None, path: Path) -> list[yaml.Node]:
    """Refuses a repeated key: YAML keeps the last, and a second `train:` would drop files unseen."""
    if not isinstance(node, yaml.MappingNode):
        return node.value if isinstance(node, yaml.SequenceNode) else []
    keys = set()
    for key, _ in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{path}, line {key.start_mark.line + 1}: a key must be a name.")
        if str(key.value) in keys:
            raise InputError(
                f"{path}, line {key.start_mark.line + 1}: '{key.value}' is given twice."
            )
        keys.add(str(key.value))
    return [value for _, value in node.value]
