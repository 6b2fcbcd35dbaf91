"""save-filter: one subject's filter, as a config's method fits it."""

from pathlib import Path

from corrface.config.loading import LoadedConfig
from corrface.config.methods import deciders_of
from corrface.correlation.saving import format_of, save_filter
from corrface.errors import InputError, choose, listing
from corrface.execution.evaluate import trials_of
from corrface.execution.plan import make_plan
from corrface.storage.cache import Cache
from corrface.storage.workspace import Workspace


def save_fitted_filter(
    config: LoadedConfig, label: str | None, subject: str | None, out: Path, workspace: Workspace
) -> None:
    format_of(out)
    if out.exists():
        raise InputError(f"--out {out}: expected a new file")
    deciders, plan = deciders_of(config), make_plan(config, workspace)
    unit = plan.units[0]
    trials = trials_of(plan, unit, deciders, Cache(workspace.cache_dir))
    trial = _named_or_only({each.method.title: each for each in trials}, label, "method")
    decider = trial.run(None).decider
    subject = _named_or_only({name: name for name in decider.classes_.tolist()}, subject, "subject")
    save_filter(decider.filter_of(subject), out)
    print(f"The filter of {trial.method.title} for subject {subject}, in {unit}: {out}")


def _named_or_only[T](choices: dict[str, T], name: str | None, what: str) -> T:
    if name is None and len(choices) > 1:
        raise InputError(f"give --{what}, one of: {listing(choices)}")
    return choose(choices, next(iter(choices)) if name is None else name, what)
