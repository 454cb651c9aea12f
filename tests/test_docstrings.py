"""Every public name says what it does, what each argument means, and what it returns.

The source is read as the API page reads it, and not imported, so RLlib need not be installed.
"""

import re
from pathlib import Path

import griffe
import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("curricula", "econ_env", "econ_env.planners", "econ_env.rllib", "baselines")
INTERNAL = ("econ_env.core.validation.Keywords.parse",)  # which `EconomyConfig` inherits
LIBRARIES_METHODS = ("reset", "step", "close")  # of a Gymnasium wrapper


@pytest.fixture(scope="module")
def source():
    loader = griffe.GriffeLoader(
        search_paths=[ROOT], docstring_parser="google", allow_inspection=False
    )
    for package in ("curricula", "econ_env", "baselines"):
        loader.load(package)
    return loader.modules_collection


def public_objects(package):
    """Its functions and classes, and their methods and properties, by the name that users see."""
    for name in package.exports:
        found = package[name]
        if found.is_function or found.is_class:
            yield name, found
        if found.is_class:
            for key, member in found.all_members.items():
                is_named_public = key == "__call__" or not key.startswith("_")
                is_code = member.is_function or "property" in member.labels
                if is_named_public and is_code and not is_explained_elsewhere(found, member):
                    yield f"{name}.{key}", member


def is_explained_elsewhere(owner, member):
    """Whether it overrides a method that has a docstring, and has nothing to add to that."""
    if member.canonical_path in INTERNAL:
        return True
    if member.docstring:
        return False
    if any(str(base) == "gym.Wrapper" for base in owner.bases):
        return member.name in LIBRARIES_METHODS
    return any(base[member.name].docstring for base in owner.mro() if member.name in base.members)


def sections(found, *kinds):
    parsed = found.docstring.parsed
    return [entry for each in parsed if each.kind.value in kinds for entry in each.value]


def problems(found):
    if not found.docstring or found.docstring.parsed[0].kind.value != "text":
        yield "does not say what it does"
        return
    if not (found.is_function or found.is_class):
        return
    parameters = {p.name: p for p in found.parameters if p.name not in ("self", "cls")}
    described = {each.name.lstrip("*"): each for each in sections(found, "parameters")}
    attributes = {each.name for each in sections(found, "attributes")}  # of a result
    for name in described.keys() - parameters.keys():
        yield f"describes {name}, which it does not take"
    for name, parameter in parameters.items():
        if name in described:
            if hides_its_default(parameter, described[name].description):
                yield f"does not say what the default of {name} is or means"
        elif name not in attributes and not name.startswith("_"):
            yield f"leaves out {name}"
    if found.is_function and str(found.returns) != "None" and not sections(found, "returns"):
        yield "does not say what it returns"


def hides_its_default(parameter, description):
    """The signature shows a plain value. What None means, or a constant holds, needs words."""
    needs_words = parameter.default == "None" or isinstance(parameter.default, griffe.ExprName)
    return needs_words and not re.search("None|[Dd]efault", description)


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_documents_its_arguments_and_its_result(package, source):
    found = dict(public_objects(source[package]))
    assert len(found) > 3
    assert [f"{name} {each}" for name in found for each in problems(found[name])] == []
