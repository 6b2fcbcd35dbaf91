"""One unit's result, and its file: a `.npz` of JSON, every score in one array, and any artifacts."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from corrface.evaluation.trials import Trials
from corrface.files import replacing
from corrface.stacks import Array
from corrface.storage.migrations import current_unit


@dataclass
class Block:
    """One method's answers on one set of probes."""

    method: str
    tested_on: str
    probes: list[int]  # places in the unit's `paths`
    decisions: list[int]  # as the protocol makes them
    metrics: list[tuple[str, float, int]]  # name, value and n of what does not follow from the scores
    scores: Array  # (len(probes), len(classes))
    parts: dict[str, list[int]] = field(default_factory=dict)  # places in `probes` that get metrics of their own


@dataclass
class UnitResult:
    paths: list[str]
    subjects: list[str]
    classes: list[str]  # the reference person alone, in verification
    audit: dict[str, int]
    blocks: list[Block] = field(default_factory=list)
    tuned: dict[str, dict[str, Any]] = field(default_factory=dict)  # by method: the values that tuning chose
    stages: dict[str, dict[str, float]] = field(default_factory=dict)
    threads: int = 1
    far: float | None = None  # of `tar_at_far`; None where `metrics` already has all that depends on it
    artifacts: dict[str, Array] = field(default_factory=dict)  # by "<figure's place>.<name>"

    def trials(self, block: Block) -> Trials:
        paths, subjects = (np.array(each)[block.probes] for each in (self.paths, self.subjects))
        threshold = next((value for name, value, _ in block.metrics if name == "threshold"), np.nan)
        return Trials(block.scores, np.array(self.classes), paths, subjects, np.array(block.decisions), threshold)

    def save(self, path: Path) -> None:
        described = vars(self) | {
            "blocks": [vars(block) | {"scores": None} for block in self.blocks],
            "artifacts": None,
        }
        arrays: dict[str, Any] = {
            "json": np.frombuffer(json.dumps(described).encode(), np.uint8),
            "scores": np.concatenate([block.scores for block in self.blocks]),
            **self.artifacts,
        }
        with replacing(path) as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path | BinaryIO) -> UnitResult:
        with np.load(path) as file:
            arrays = dict(file)
        described, scores, start = current_unit(json.loads(arrays.pop("json").tobytes())), arrays.pop("scores"), 0
        for block in described["blocks"]:
            block["scores"], start = scores[start : start + len(block["probes"])], start + len(block["probes"])
        described.update(blocks=[Block(**block) for block in described["blocks"]], artifacts=arrays)
        return cls(**described)
