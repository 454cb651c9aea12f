"""The manual's code runs, its links lead somewhere, and its tables match the code."""

import re
from pathlib import Path

import pytest
import yaml

from baselines.experiments.loading import load_config
from baselines.tuning.configs import plan_study
from docs.tables import refreshed

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.filterwarnings("ignore:the tax mask opens")
def test_its_code_and_configs_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for code in blocks(page, "python"):
        exec(re.sub(r"\.learn\([\d_]+", ".learn(256", code), namespace)  # on a small budget
    for data in map(yaml.safe_load, blocks(page, "yaml")):
        load_config(data)
        if "tuning" in data:
            plan_study(data, tmp_path / "study", 5, None, "study")


def test_its_tables_are_current(page):
    text = page.read_text("utf-8")
    assert refreshed(text) == text, "run `python -m docs.tables`"


def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
