"""public_surface.txt lists the names that the user docs show. A released one must keep working."""

import dataclasses
import inspect
import re

from allennlp.common import Registrable
from allennlp.common.from_params import infer_constructor_params

import allennlp_budget.plugin
from allennlp_budget.api import open_engine
from allennlp_budget.commands.main import parser_of
from allennlp_budget.components.models.settings import DialSettings, EvaluationSettings
from allennlp_budget.serving.app import app_of
from allennlp_budget.serving.limits import Limits
from tests.commands import CONFIGS
from tests.manual import PAGES, ROOT

# AllenNLP passes these itself, and no config names them.
PASSED = {"self", "kwargs", "vocab", "serialization_dir", "optimizer", "from_archive"}
PASSED |= {"dials", "evaluation", "given_parts"}
FLAT_KEYS = {
    e.name for kind in (DialSettings, EvaluationSettings) for e in dataclasses.fields(kind)
}


def python_names():
    yield f"python InputError({allennlp_budget.InputError.__base__.__name__})"
    for name in allennlp_budget.__all__:
        value = getattr(allennlp_budget, name)
        members = {name: value} if inspect.isfunction(value) else vars(value)
        if dataclasses.is_dataclass(value):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(value))
            continue
        for key, member in members.items():
            is_made_by_users = key == "__init__" and name == "BudgetClassifier"
            if isinstance(member, property):
                yield f"python {name}.{key}"
            elif inspect.isfunction(member) and (
                key[0] != "_" or key == "__call__" or is_made_by_users
            ):
                yield from arguments_of(name if key == name else f"{name}.{key}", member)


def arguments_of(name, function):
    given = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(given):
        where = "keyword" if each.kind == each.KEYWORD_ONLY else place
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"python {name} {where} {each.name}{default}"


def flags():
    for name, command in parser_of()._subparsers._group_actions[0].choices.items():
        for action in command._actions:
            words = [each for each in action.option_strings if each not in ("-h", "--help")]
            for word in words if action.option_strings else [action.metavar]:
                yield f"command {name} {word}"
            yield from (f"command {name} {words[0]} {each}" for each in action.choices or ())


def components():
    for base, registered in Registrable._registry.items():
        for name, (kind, maker) in registered.items():
            if kind.__module__.startswith("allennlp_budget."):
                keys = infer_constructor_params(kind, getattr(kind, maker) if maker else None)
                keys = keys.keys() | (FLAT_KEYS if "dials" in keys else set())
                title = base.__name__.removesuffix("Source")
                yield f"{title} {name}"
                yield from (f"{title} {name} {key}" for key in keys - PASSED)


def configs():
    for file in CONFIGS.iterdir():
        yield f"config {file.name}"
    mixins = re.findall(r"^  (\w+)(?:\(.*\))?::", (CONFIGS / "recipes.libsonnet").read_text(), re.M)
    yield from (f"mixin {name}" for name in mixins)


def is_documented(line, docs):
    """Whether the docs have each of its names. The first word only says its kind."""
    names = re.findall(r"-*[A-Za-z][\w-]*", re.sub(r"=.*| keyword|\.__\w+__", "", line))[1:]
    return all(re.search(rf"(?<![\w-]){name}(?![\w-])", docs) for name in names)


def test_the_public_surface_is_the_listed_one(export_path):
    routes = app_of(open_engine(export_path), Limits()).routes
    found = {*python_names(), *flags(), *components(), *configs()}
    routes = [each for each in routes if not each.path.startswith("/_")]  # The page's own.
    found |= {f"route {method} {each.path}" for each in routes for method in each.methods}
    found |= {f"python plugin.{name}" for name in allennlp_budget.plugin.__all__}
    docs = " ".join((ROOT / page).read_text(encoding="utf-8") for page in PAGES)
    shown = {line for line in found if is_documented(line, docs)}
    listed = set((ROOT / "tests/public_surface.txt").read_text().splitlines())
    assert sorted(listed - found) == [], "these were promised"
    assert sorted(shown - listed) == [], "the docs show these, so list them"
    assert sorted(listed - shown) == [], "these were promised, but the docs no longer show them"
