"""The papers' experiments, or the further studies, as one piece of work: a folder with a run's folder for each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corrface.api import prepare
from corrface.config.loading import load_config, shipped_configs
from corrface.data.catalog import MissingDataError, ensure_present
from corrface.errors import InputError
from corrface.execution.local import Run
from corrface.execution.source import Source
from corrface.progress import progress
from corrface.storage.folder import RunFolder, locked, names_taken, read_record, refuse_taken, write_record
from corrface.storage.workspace import Workspace

RECORD = "reproduction.json"
# The shipped experiments whose protocols are ours. The others are the papers' own, and the check across series.
STUDIES = {
    *("phpid_all_subjects", "phpid_sensitivity", "ncku_mirror_safe", "ncku_sensitivity", "pointing04_sensitivity"),
    *(
        "mccf_verification",
        "mccf_strangers",
        "mccf_ablation",
        "orl_five_images",
        "filter_benchmark",
        "modulator_levels",
    ),
}


@dataclass
class Reproduction:
    path: Path
    runs: list[Run]
    record: dict[str, Any]

    def claim(self) -> None:
        with locked(self.path):
            write_record(self.path / RECORD, self.record)


def prepare_reproduction(path: Path, synthetic: bool, studies: bool, workspace: Workspace) -> Reproduction:
    """An experiment whose dataset is absent, and cannot be downloaded, is listed as not run."""
    taken = names_taken(path, ("report.html", "claims.csv", "goals.csv", "tables", "run.json"))
    if not is_reproduction(path):
        refuse_taken(path, taken)
    elif read_record(path / RECORD).get("studies", False) != studies:
        raise InputError(f"{path} holds {'a reproduction' if studies else 'the studies'}; choose another --out")
    elif read_record(path / RECORD)["synthetic"] != synthetic:
        raise InputError(
            f"{path} holds a reproduction on {'real' if synthetic else 'synthetic'} data; choose another --out"
        )
    configs = sorted(
        (load_config(name, synthetic=synthetic) for name in shipped_configs() if (name in STUDIES) == studies),
        key=lambda config: config.presentation.title,
    )
    runs, experiments, opened = [], [], dict[str, Source]()
    for config in progress(configs, "planning experiments"):
        reason = ""
        try:
            for name in [] if synthetic else dict.fromkeys(each.dataset.name for _, each in config.points):
                ensure_present(str(name), workspace.data_dir)
            runs.append(prepare(config, path / config.name, workspace, opened))
        except MissingDataError as error:
            reason = f"{error}."
        experiments.append(
            {"name": config.name, "not_run": reason} | config.presentation.model_dump(include={"claims", "goals"})
        )
    return Reproduction(path, runs, {"synthetic": synthetic, "studies": studies, "experiments": experiments})


def is_reproduction(path: Path) -> bool:
    return (path / RECORD).exists()


def run_folders(path: Path) -> list[RunFolder]:
    """The runs in a result folder of either kind."""
    if not is_reproduction(path):
        return [RunFolder.open(path)]
    return [
        RunFolder.open(path / each["name"]) for each in read_record(path / RECORD)["experiments"] if not each["not_run"]
    ]
