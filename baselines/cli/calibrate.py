"""`econ-env calibrate`."""

import csv
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import econ_env
from baselines.cli.terminal import TableFile, complain, parse_numbers, say, show
from baselines.configs.config import FORMAT_VERSION
from baselines.configs.loading import MAX_CONFIG_BYTES, to_yaml
from baselines.reports.comparison_tables import figure, objective_name
from baselines.reports.tables import Table
from baselines.storage.files import replacing, write_text
from econ_env.economics.brackets import US_CUTOFFS
from econ_env.economics.objectives import check_welfare
from econ_env.economies.labor.calibration import UnitsError
from econ_env.economies.labor.incidence import figures_under, for_tables

MAX_WORKERS = 1_000_000  # in a config
_MANY_WORKERS = 5_000
_Text = str | None
_Number = float | None


def calibrate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, Excel, Stata, SPSS or SAS.")],
    out: Annotated[Path, typer.Option(metavar="X.yaml", help="The config to write.")],
    under: Annotated[
        str, typer.Option(help="The tax that they were earned under: none, us-federal or rates.")
    ],
    column: Annotated[str, typer.Option(help="The column of pre-tax incomes.")] = "income",
    weights: Annotated[_Text, typer.Option(help="A column of survey weights.")] = None,
    n_workers: Annotated[
        int | None,
        typer.Option("--workers", min=2, max=MAX_WORKERS, help="Summarise by this many quantiles."),
    ] = None,
    scale: Annotated[_Number, typer.Option(help="Multiply incomes by this.")] = None,
    brackets: Annotated[_Text, typer.Option(help="Cutoffs from 0, in scaled units.")] = None,
    elasticity: Annotated[
        _Text, typer.Option(help="Of income: a number, by default 0.4, or a column.")
    ] = None,
    participation_elasticity: Annotated[
        _Text, typer.Option(help="Of employment: a number or a column. By default nobody responds.")
    ] = None,
    welfare: Annotated[
        str, typer.Option(help="The objective to train on. The default is log utility.")
    ] = "isoelastic_utility",
    income_floor: Annotated[
        _Number, typer.Option(help="The least income or utility that an objective counts.")
    ] = None,
    decimal: Annotated[_Text, typer.Option(help="The decimal mark, '.' or ','.")] = None,
    sheet: Annotated[_Text, typer.Option(help="Which sheet, or which file in a zip.")] = None,
    encoding: Annotated[
        _Text, typer.Option(help="Of text that is not Unicode or Windows-1252, such as gbk.")
    ] = None,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Leave out rows with a missing value.")
    ] = False,
    missing_codes: Annotated[
        _Text, typer.Option(metavar="A,B", help="Leave out rows with these codes for no answer.")
    ] = None,
    keep_codes: Annotated[
        _Text, typer.Option(metavar="A,B", help="Values that look like codes, but are amounts.")
    ] = None,
    bands: Annotated[
        _Text, typer.Option(metavar="A=X,B=Y", help="The income that each band stands for.")
    ] = None,
    totals: Annotated[
        _Text, typer.Option(metavar="drop|keep", help="What to do with rows that sum up others.")
    ] = None,
    losses: Annotated[
        _Text, typer.Option(metavar="zero|drop", help="What to do with negative incomes.")
    ] = None,
    table: TableFile = None,
) -> None:
    """Find the skills that would earn a file's incomes, and write a config for `train`."""
    from baselines.surveys.survey import read_survey  # pandas is slow to import

    if out.suffix.lower() not in (".yaml", ".yml") or out.resolve() == file.resolve():
        raise ValueError(f"--out must be a new file that ends in .yaml, got {out}")
    tax = under.lower() if under[:1].isalpha() else parse_numbers("--under", under)
    if table and table.resolve() == file.resolve():
        raise ValueError(f"--table would overwrite {file}: give it another name")
    if not (brackets or isinstance(tax, str) or len(tax) in (1, len(US_CUTOFFS))):
        raise ValueError(
            f"--under has {len(tax)} rates, and there are {len(US_CUTOFFS)} default brackets: "
            "give the income at which each rate starts in --brackets, such as 0,10,40"
        )
    texts = {"elasticity": elasticity, "participation_elasticity": participation_elasticity}
    elasticities = {name: _number_or_column(text) for name, text in texts.items() if text}
    check_welfare(welfare)
    survey = read_survey(
        file,
        column,
        weights,
        [each for each in elasticities.values() if isinstance(each, str)],
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        skip_missing=skip_missing,
        missing_codes=_listed(missing_codes),
        keep_codes=_listed(keep_codes),
        bands=dict(map(_band, _listed(bands))),
        losses=losses,
        totals=totals,
    )
    for note in survey.notes:
        say(note)
    if n_workers is None and len(survey.incomes) > MAX_WORKERS:
        raise ValueError(f"a config holds up to {MAX_WORKERS:,} workers: add --workers 1000")
    given: dict[str, Any] = {
        "weights": survey.weights,
        "n_workers": n_workers,
        "scale": scale,
        **{name: survey.others.get(each, each) for name, each in elasticities.items()},
        "bracket_cutoffs": brackets and parse_numbers("--brackets", brackets),
        "income_floor": income_floor,
    }
    try:
        found = econ_env.calibrate(
            survey.incomes, tax, **{k: v for k, v in given.items() if v is not None}
        )
    except UnitsError as error:
        flags = str(error).replace("scale=", "--scale ").replace("bracket_cutoffs", "--brackets")
        raise ValueError(f"{flags}. --scale 1 keeps both as they are") from None
    env = found.keywords | {"welfare": welfare}
    config = {"format_version": FORMAT_VERSION, "preset": "maskable-ppo", "env": env}
    if len(text := to_yaml(config)) > MAX_CONFIG_BYTES:
        raise ValueError(f"a config holds up to {MAX_CONFIG_BYTES:,} bytes: add --workers 1000")
    _write(out, text)
    _report(found, len(survey.incomes))
    show(fit_table(found, survey.incomes * (scale or 1), survey.weights), save_as=table)
    say(f"The objective is {objective_name(welfare)}. Train on it: econ-env train {out} --out DIR")


def fit_table(found: econ_env.Calibration, incomes: Any, weights: Any) -> Table:
    """The figures of a reform study for the file's people, beside those of the fitted workers."""
    tax = [np.array(found.keywords[name]) for name in ("status_quo_cutoffs", "status_quo")]
    people = (incomes, weights), (found.fitted_incomes, None)
    columns = [for_tables(figures_under(*each, *tax)) for each in people]
    rows = [[name, *(figure(name, column[name]) for column in columns)] for name in columns[0]]
    caption = "Both under the status quo. After tax means after an equal rebate of the revenue too."
    return Table(["figure", "the file", "the fitted economy"], rows, caption=caption, slug="fit")


def _number_or_column(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text


def _listed(text: str | None) -> list[str]:
    """The items between commas. One that holds a comma is in double quotes."""
    rows = csv.reader((text or "").splitlines(), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def _band(item: str) -> tuple[str, float]:
    band, _, amount = item.rpartition("=")
    if not band or isinstance(number := _number_or_column(amount), str) or not 0 <= number < np.inf:
        raise ValueError(
            "--bands takes each band with its amount, as in '1=5000,2=15000' or "
            f"'\"under 10,000=5000\",more=20000', got {item!r}"
        )
    return band.strip(), number


def _write(out: Path, text: str) -> None:
    """The user may have edited the file that this replaces, or its backup, so both are kept."""
    if out.is_file() and (old := out.read_bytes()) != text.encode():
        backup = Path(f"{out}.bak")
        if backup.exists():
            numbered = (Path(f"{out}.{n}.bak") for n in count(1))
            backup.rename(next(path for path in numbered if not path.exists()))
        with replacing(backup) as file:
            file.write(old)
        say(f"The old {out} is kept as {backup}.")
    write_text(out, text)


def _report(found: econ_env.Calibration, n_rows: int) -> None:
    n, errors = len(found.incomes), found.errors
    n_zero, floor = np.count_nonzero(found.incomes == 0), found.keywords["income_floor"]
    say(
        f"{n_rows:,} rows gave {n:,} workers, with a mean income of {found.incomes.mean():,.6g}.\n"
        f"Fit: incomes are off by {errors.mean():.2%} on average, and at most {errors.max():.2%}.\n"
        f"{n_zero:,} earn nothing, {found.n_at_kinks:,} are at a kink, and {found.n_in_gaps:,} are "
        "in a gap where no worker would stay.\n"
        f"Those below the income floor of {floor:g} hold {found.floor_weight_share:.1%} of the "
        "1 / income weight: see --income-floor."
    )
    if "labor_cost" in found.keywords:
        say(f"labor_cost is {found.keywords['labor_cost']:g}, so that nobody reaches max_hours.")
    if n_zero and "participation_cost" not in found.keywords:
        say(
            "No subsidy can bring those who earn nothing into work: see --participation-elasticity."
        )
    if n > _MANY_WORKERS:
        complain("Warning", f"training on {n:,} workers is slow: consider --workers 1000")
