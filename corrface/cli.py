"""The command line. It only parses; each command's work is imported when it is called."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from corrface import __version__
from corrface.errors import InputError
from corrface.garbage import collect_garbage_less_often
from corrface.progress import bars_shown

if TYPE_CHECKING:
    from corrface.storage.workspace import Workspace

_PLAIN: dict[str, Any] = {"no_args_is_help": True, "rich_markup_mode": None, "pretty_exceptions_enable": False}
app = typer.Typer(add_completion=False, **_PLAIN)
data_app = typer.Typer(description="List, fetch and check datasets.", **_PLAIN)
cache_app = typer.Typer(description="Look at or empty the cache.", **_PLAIN)
app.add_typer(data_app, name="data")
app.add_typer(cache_app, name="cache")

DataDir = Annotated[Path | None, Option(description="The folder that holds the named datasets; or set CORRFACE_DATA.")]
CacheDir = Annotated[Path | None, Option(description="The cache's folder; or set CORRFACE_CACHE.")]
CacheLimit = Annotated[str | None, Option(metavar="SIZE", description="By default 20GB; or set CORRFACE_CACHE_LIMIT.")]
Jobs = Annotated[int | None, Option(min=1, description="Cores to use; by default all that this process may.")]
Out = Annotated[Path | None, Option(description="The folder for the results; by default under results/.")]
OutFile = Annotated[Path | None, Option(description="The file to write.")]
Synthetic = Annotated[
    bool, Option("--synthetic", description="Use the built-in rendered heads, at the config's demo size.")
]
DryRun = Annotated[bool, Option("--dry-run", description="List the units, what is cached and the disk space needed.")]
Shard = Annotated[str | None, Option(metavar="I/N", description="Do only part I of N, counting from 1.")]
Cluster = Annotated[
    Path | None, Option(metavar="FILE", description="Send the units to Slurm, with this file's settings.")
]
Wait = Annotated[bool, Option(description="With --cluster: wait for the jobs and collect them.")]
Pattern = Annotated[str | None, Option(description="For a flat folder: a regular expression with (?P<subject>...).")]
Model = Annotated[Path, Option(metavar="FILE", description="The model file.")]
Method = Annotated[str | None, Option(metavar="NAME", description="By default the model's own, or for a new one mccf.")]
Folder = Annotated[Path, Argument(metavar="DIR", description="The folder of a run or of a reproduction.")]

_before_command: dict[str, Path | int | None] = {}


def _workspace(cache_limit: str | None = None, **after_command: Path | int | None) -> Workspace:
    from corrface.storage.workspace import find_workspace

    given = _before_command | {name: value for name, value in after_command.items() if value is not None}
    return find_workspace(cache_limit=cache_limit, **given)  # type: ignore[arg-type]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"corrface {__version__}")
        raise typer.Exit


@app.callback()
def options(
    data_dir: DataDir = None,
    cache_dir: CacheDir = None,
    jobs: Jobs = None,
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, description="Show the version.")
    ] = False,
) -> None:
    """Correlation-filter face recognition experiments, from a YAML file to a report."""
    _before_command.update(data_dir=data_dir, cache_dir=cache_dir, jobs=jobs)


@app.command()
def run(
    configs: Annotated[list[str], Argument(metavar="CONFIG", description="A YAML file, or a shipped config's name.")],
    overrides: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", description="Change one key.")] = None,
    out: Out = None,
    synthetic: Synthetic = False,
    dry_run: DryRun = False,
    shard: Shard = None,
    cluster: Cluster = None,
    wait: Wait = True,
    data_dir: DataDir = None,
    cache_dir: CacheDir = None,
    cache_limit: CacheLimit = None,
    jobs: Jobs = None,
) -> None:
    """Run experiments, or do what is missing of them."""
    from corrface.config.loading import load_config

    loaded = [load_config(config, overrides or [], synthetic) for config in configs]
    from corrface.commands import runs

    workspace = _workspace(cache_limit, data_dir=data_dir, cache_dir=cache_dir, jobs=jobs)
    raise typer.Exit(runs.run(loaded, out, runs.make_execution(workspace, shard, cluster, wait), dry_run))


@app.command()
def reproduce(
    out: Out = None,
    synthetic: Synthetic = False,
    studies: Annotated[
        bool, Option("--studies", description="Run the further studies in place of the papers.")
    ] = False,
    dry_run: DryRun = False,
    shard: Shard = None,
    cluster: Cluster = None,
    wait: Wait = True,
    data_dir: DataDir = None,
    cache_dir: CacheDir = None,
    cache_limit: CacheLimit = None,
    jobs: Jobs = None,
) -> None:
    """Run the two papers' experiments and the check across series, and report what reproduces."""
    from corrface.commands import runs

    workspace = _workspace(cache_limit, data_dir=data_dir, cache_dir=cache_dir, jobs=jobs)
    raise typer.Exit(
        runs.reproduce(out, synthetic, studies, runs.make_execution(workspace, shard, cluster, wait), dry_run)
    )


@app.command()
def status(folder: Folder) -> None:
    """Say which units are done, queued or failed."""
    from corrface.commands import runs

    raise typer.Exit(runs.status(folder))


@app.command()
def collect(folder: Folder) -> None:
    """Gather the finished units into tables and a report."""
    from corrface.commands import runs

    raise typer.Exit(runs.collect(folder))


@app.command()
def report(folder: Folder) -> None:
    """Draw the report again from the result files."""
    from corrface.commands import runs

    raise typer.Exit(runs.report(folder))


@app.command()
def compare(
    folders: Annotated[list[Path], Argument(metavar="DIR", description="The folders of runs on the same probes.")],
    against: Annotated[
        str | None, Option(metavar="METHOD", description="The baseline; by default the first method.")
    ] = None,
    out: Out = None,
) -> None:
    """Test methods against one another, across runs."""
    from corrface.commands.compare import compare_runs

    compare_runs(folders, against, out)


@app.command()
def export(
    folder: Annotated[Path, Argument(metavar="DIR", description="The folder of a run.")],
    out: Annotated[Path | None, Option(description="A new folder; by default DIR/export.")] = None,
) -> None:
    """Write a run's scores as bob.measure and PyEER read them."""
    from corrface.commands.export import export_scores

    export_scores(folder, out)


@app.command()
def init(
    images: Annotated[Path, Argument(metavar="FOLDER_OR_FILE")],
    pattern: Pattern = None,
    out: OutFile = None,
    cache_dir: CacheDir = None,
) -> None:
    """Write a starter config for your own images."""
    from corrface.commands.init import init

    init(images, pattern, out, _workspace(cache_dir=cache_dir))


@app.command()
def enroll(
    model: Model,
    source: Annotated[Path | None, Argument(metavar="FOLDER_OR_MANIFEST", description="A subfolder a person.")] = None,
    method: Method = None,
    far: Annotated[
        float | None, Option(description="The share of strangers' photographs that may be named; at first 0.01.")
    ] = None,
    remove: Annotated[list[str] | None, Option(metavar="SUBJECT", description="Forget this person.")] = None,
    subject: Annotated[
        str | None, Option(metavar="NAME", description="The folder, or photograph, shows this one person.")
    ] = None,
    pattern: Pattern = None,
) -> None:
    """Make a model of some people, or add to one."""
    from corrface.commands import gallery

    gallery.enroll(source, model, method, far, remove or [], subject, pattern)


@app.command()
def identify(
    photographs: Annotated[list[Path], Argument(metavar="PHOTO_OR_FOLDER...")],
    model: Model,
    csv: Annotated[Path | None, Option(metavar="OUT", description="Also write a row for each photograph.")] = None,
    method: Method = None,
) -> None:
    """Say who is in each photograph, or that it is nobody enrolled."""
    from corrface.commands import gallery

    gallery.identify(photographs, model, method, csv)


@app.command()
def correlate(
    reference: Path,
    probe: Path,
    kind: Annotated[str, Option("--filter", description="A filter's name, or file.py:name.")] = "pof",
    size: Annotated[tuple[int, int] | None, Option(metavar="HEIGHT WIDTH", description="Resize both first.")] = None,
    out: OutFile = None,
) -> None:
    """Print one pair's peak, offset, PCE and PSR, and draw its plane."""
    from corrface.commands.correlate import correlate_pair

    correlate_pair(reference, probe, kind, size, out)


@app.command("save-filter")
def save_filter(
    config: Annotated[str, Argument(description="A YAML file, or a shipped config's name.")],
    out: Annotated[Path, Option(metavar="FILE", description="A new .npy or .mat file, or a picture for a modulator.")],
    method: Annotated[str | None, Option(description="A method's label, if the config has several.")] = None,
    subject: Annotated[str | None, Option(description="Whose filter, if the method has several.")] = None,
    overrides: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", description="Change one key.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Fit a method on a config's first training set, and save one subject's filter."""
    from corrface.commands.save_filter import save_fitted_filter
    from corrface.config.loading import load_config

    save_fitted_filter(load_config(config, overrides or []), method, subject, out, _workspace(data_dir=data_dir))


@data_app.command("list")
def data_list(data_dir: DataDir = None) -> None:
    """Say which datasets are present, and how to get the others."""
    from corrface.commands import datasets

    datasets.list_datasets(_workspace(data_dir=data_dir).data_dir)


@data_app.command("fetch")
def data_fetch(
    name: str,
    origin: Annotated[str | None, Option("--from", description="An archive, folder or URL to take it from.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Download a dataset, or install a copy that you have."""
    from corrface.commands import datasets

    datasets.fetch(name, _workspace(data_dir=data_dir).data_dir, origin)


@data_app.command("check")
def data_check(
    target: Annotated[str, Argument(metavar="NAME_OR_PATH")],
    pattern: Pattern = None,
    out: OutFile = None,
    data_dir: DataDir = None,
) -> None:
    """Show subjects, sizes, unreadable files and duplicates, and draw a contact sheet."""
    from corrface.commands import datasets

    datasets.check(target, pattern, _workspace(data_dir=data_dir).data_dir, out)


@cache_app.command("info")
def cache_info(cache_dir: CacheDir = None, cache_limit: CacheLimit = None) -> None:
    """Show where the cache is and what it holds."""
    from corrface.commands import cache

    cache.info(_workspace(cache_limit, cache_dir=cache_dir))


@cache_app.command("prune")
def cache_prune(cache_dir: CacheDir = None, cache_limit: CacheLimit = None) -> None:
    """Remove the least recently used entries, down to the limit."""
    from corrface.commands import cache

    workspace = _workspace(cache_limit, cache_dir=cache_dir)
    cache.prune(workspace, workspace.cache_limit)


@cache_app.command("clear")
def cache_clear(cache_dir: CacheDir = None) -> None:
    """Remove every entry, and nothing that corrface did not write."""
    from corrface.commands import cache

    cache.prune(_workspace(cache_dir=cache_dir), 0)


def main() -> None:
    """Exit with 0 when done, 2 if the user's input is wrong, and 1 otherwise."""
    bars_shown.set(True)
    collect_garbage_less_often()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # any name, in any locale
    try:
        app(prog_name="corrface")
    except (InputError, OSError) as error:
        print(f"corrface: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except SystemExit as stop:
        if stop.code == 130:  # how typer ends on Ctrl-C
            print("corrface: interrupted. Finished units are kept; the same command resumes.", file=sys.stderr)
            sys.exit(1)
        raise
