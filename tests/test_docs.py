"""The manual's code runs, its links lead somewhere, and its tables match the code."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from mkdocs.commands.build import build
from mkdocs.config import load_config as load_site

import baselines
import curricula
import econ_env
from baselines.configs.loading import load_config
from baselines.tuning.configs import plan_study
from docs.tables import models, refreshed

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def run_small(cells):
    namespace = {}
    for code in cells:
        exec(
            re.sub(
                r"(\.learn\(|BUDGET = |adapt_steps=)([\d_]{3,}|task\.budget)", r"\g<1>256", code
            ),
            namespace,
        )
    return namespace


@every_page
@pytest.mark.filterwarnings("ignore:the tax mask opens")
def test_its_code_and_configs_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_small(blocks(page, "python"))
    for data in map(yaml.safe_load, blocks(page, "yaml")):
        load_config(data)
        if "tuning" in data:
            plan_study(data, tmp_path / "study", 5, None, "study")


@every_page
def test_its_tables_are_current(page):
    text = page.read_text("utf-8")
    assert refreshed(text) == text, "run `python -m docs.tables`"


def test_every_keyword_is_in_the_reference():
    page = (ROOT / "docs/keywords.md").read_text("utf-8")
    fields = [pair for model in models().values() for pair in model.model_fields.items()]
    assert len(fields) > 100
    assert {key for key, field in fields if field.description and f"`{key}`" not in page} == set()


def test_every_known_answer_has_its_test():
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs/results.md").read_text("utf-8"))
    code = "".join(f.read_text("utf-8") for f in ROOT.glob("tests/econ_env/economies/*/test_*.py"))
    assert len(named) > 2
    assert [name for name in named if f"def {name}(" not in code] == []


@every_page
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


@pytest.mark.filterwarnings("ignore:the tax mask opens")
def test_the_notebook_runs_to_a_tuned_schedule(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = json.loads((ROOT / "examples" / "tuning.ipynb").read_bytes())["cells"]
    namespace = run_small("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    verdict = namespace["tuned"].verdict
    assert verdict["conclusion"] == "no_evidence", "one update teaches neither arm anything"
    assert verdict["no_annealing"]["values"][1] == namespace["train"](1, verdict["seeds"][1])
    gaps = np.subtract(verdict["annealed"]["values"], verdict["no_annealing"]["values"])
    half = 4.30265273 * gaps.std(ddof=1) / 3**0.5
    assert verdict["interval"] == pytest.approx([gaps.mean() - half, gaps.mean() + half])


def test_mkdocs_builds_the_manual_with_no_warning(tmp_path):
    build(load_site(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path)))
    assert all((tmp_path / f"{page.stem}.html").exists() for page in PAGES[1:])
    api = (tmp_path / "api.html").read_text("utf-8")
    for package in (curricula, econ_env, econ_env.planners, baselines):
        for name in set(package.__all__) - {"planners", "TASKS"}:  # the tables describe these
            assert f'id="{package.__name__}.{name}"' in api
    assert 'id="econ_env.rllib.export_policy"' in api
