"""Changes to a config, by dotted keys or nested objects."""

from copy import deepcopy
from typing import Any

from allennlp_budget.errors import InputError, shown

# What AllenNLP takes a trainer, a data loader and a vocabulary for, if they name no type.
_DEFAULT_TYPES = "gradient_descent", "multiprocess", "from_instances"

Config = dict[str, Any]


def merge(config: Config, overrides: Config, prefix: str = "") -> None:
    """Change only the keys that the overrides name, at any depth, by dots or by nested objects."""
    for key, value in overrides.items():
        path = f"{prefix}{key}"
        *parents, last = str(key).split(".")
        section = config
        for name in parents:
            if not isinstance(section.get(name), dict):
                raise InputError(f"the override {shown(path)} names no section {shown(name)}")
            section = section[name]
        if _are_of_one_type(section.get(last), value):
            merge(section[last], value, f"{path}.")
        elif value is None and path.endswith(f".selectors.{last}"):
            section.pop(last, None)  # Elsewhere null is a value, and may not be the default.
        else:
            section[last] = deepcopy(value)  # A later override may change it, but not the caller's.


def _are_of_one_type(section: object, override: object) -> bool:
    """Whether both are objects, and the section's keys will still mean something afterwards."""
    if not (isinstance(section, dict) and isinstance(override, dict)):
        return False
    if "type" not in override:
        return True
    return override["type"] in ([section["type"]] if "type" in section else _DEFAULT_TYPES)
