"""The training configs that come with the package."""

from pathlib import Path

from allennlp_budget.errors import InputError, shown


def configs_folder() -> Path:
    """Inside the package; or beside it, in a checkout on a system without links."""
    package = Path(__file__).parents[1]
    inside = package / "training_configs"
    return inside if inside.is_dir() else package.parent / "training_configs"


def config_path(name: str) -> Path:
    """A config's file, or a shipped config's name."""
    shipped = configs_folder() / f"{name.removesuffix('.jsonnet')}.jsonnet"
    for path in Path(name).expanduser(), shipped:
        if path.is_file():
            return path.resolve()
    names = ", ".join(sorted(each.stem for each in configs_folder().glob("*.jsonnet")))
    raise InputError(f"--config {shown(name)} is no file, and none of: {names}")
