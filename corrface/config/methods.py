"""From a method's name and parameters to its estimator. Each is imported only if it is named."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import corrface
from corrface.config.candidates import IMAGES, candidates
from corrface.config.loading import LoadedConfig
from corrface.config.parts import Part, share_out
from corrface.config.plugins import reads_of
from corrface.config.presets import CLASSIFIERS, COMPOSITIONS, ESTIMATORS
from corrface.config.schema import Experiment, Method
from corrface.correlation.family import DESIGNS, traits_of
from corrface.data.settings import ImageSettings
from corrface.errors import InputError
from corrface.parameters import is_declared
from corrface.reads import watching
from corrface.stacks import ONE_CHANNEL


def make_method(name: Any, /, **parameters: Any) -> Any:
    """The classifier of images that a config's method stands for, not yet fitted.

    Parameters
    ----------
    name : str
        A method's name, or ``file.py:name``.
    **parameters
        The method's other keys, `tune` among them. A function can stand wherever a name does.

    Examples
    --------
    >>> make_method("ot-svm", alpha=0.1, classifier={"C": 10}).fit(images, subjects).predict(probes)
    """
    tune = parameters.pop("tune", {})
    return _tuned(name, parameters, tune, ImageSettings(), Path(), {})


def make_decider(method: Method, experiment: Experiment, folder: Path) -> Any:
    """What a run fits: a config's method, put to its task. `folder` is the config's."""
    protocol = experiment.protocol
    # An estimator that sets its own threshold gets the config's rate, or is spared that work.
    defaults = {"far": experiment.far if protocol.has_threshold else None}
    images = method.images or experiment.images
    with watching(reads_of(method, folder)):
        estimator = _tuned(method.name, method.model_extra or {}, method.tune, images, folder, defaults)
    decider = protocol.decider(estimator, method.threshold)
    decider.check_parameters()
    return decider


def decider_key(method: Method, experiment: Experiment) -> str:
    """Equal for the methods of a config that make the same estimator."""
    return f"{method!r} {experiment.far} {experiment.images if method.tune else ''}"


def deciders_of(config: LoadedConfig) -> dict[str, Any]:
    """Every distinct method of a config, built and so checked, by its `decider_key`."""
    deciders = {}
    for _, experiment in config.points:
        for place, method in enumerate(experiment.methods):
            try:
                _check_channels(method, experiment)
                if (key := decider_key(method, experiment)) not in deciders:
                    deciders[key] = make_decider(method, experiment, config.folder)
            except InputError as error:
                raise InputError(f"{config.file.where(('methods', place))} ({method.title}): {error}") from None
    return deciders


def _check_channels(method: Method, experiment: Experiment) -> None:
    if method.name in ESTIMATORS and any(images.has_several_channels for images in experiment.images_of(method)):
        raise InputError(f"{ONE_CHANNEL}; give this method its own images, with the channels grey or bandpass")


def _tuned(
    name: Any,
    given: dict[str, Any],
    tune: dict[str, Any],
    images: ImageSettings,
    folder: Path,
    defaults: dict[str, Any],
) -> Any:
    from corrface.models.tuning import Candidate, Tuned

    if not tune:
        return _build(name, dict(given), folder, defaults)
    versions = [
        Candidate(_build(name, _with_values(given, values), folder, defaults), values, own_images)
        for values, own_images in candidates(tune, images)
    ]
    return Tuned(versions)


def _with_values(given: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """`classifier.gamma` is the parameter of one part, and `classifier` the part itself."""
    changed = dict(given)
    for key, value in values.items():
        if key.startswith(IMAGES):
            continue
        role, dot, name = key.partition(".")
        if dot:
            changed[role] = _as_mapping(changed.get(role, {})) | {name: value}
        elif role in ("filter", "classifier"):  # the part's other parameters stay
            changed[role] = _as_mapping(changed.get(role, {})) | _as_mapping(value)
        else:
            changed[role] = value
    return changed


def _as_mapping(choice: Any) -> dict[str, Any]:
    return dict(choice) if isinstance(choice, dict) else {"name": choice}


def _build(name: Any, given: dict[str, Any], folder: Path, defaults: dict[str, Any]) -> Any:
    from corrface.models.adapting import check_and_seed, on_images

    if isinstance(name, str) and name in COMPOSITIONS:
        return check_and_seed(_compose(COMPOSITIONS[name], given, folder))
    part = Part(name, ESTIMATORS, "method", folder)
    declared = {
        key: value for key, value in defaults.items() if key in part.accepted and is_declared(part.accepted[key])
    }
    share_out(declared | given, {"method": part})
    return check_and_seed(on_images(part.make_classifier()))


def _compose(preset: dict[str, Any], given: dict[str, Any], folder: Path) -> Any:
    from sklearn.pipeline import make_pipeline

    from corrface.models.adapting import on_images, takes_planes

    def named_part(role: str, table: dict[str, Any], default: str | None) -> Part:
        own = _as_mapping(given.pop(role, {}))
        part = Part(own.pop("name", preset.get(role, default)), table, role, folder)
        share_out(own, {role: part})
        return part

    design, classifier = named_part("filter", DESIGNS, None), named_part("classifier", CLASSIFIERS, "highest")
    parts = {"filter": design, "classifier": classifier}
    on_planes = False
    with suppress(InputError):  # it may need parameters that it has not been given yet
        on_planes = takes_planes(classifier.make_classifier())
    if on_planes:
        parts["plane"] = front = Part(
            corrface.Correlator, {}, "plane", folder, hidden=("kind", "parameters", "reference")
        )
        parts["method"] = Part(
            corrface.KernelSmoothingRecognizer, {}, "method", folder, hidden=("correlator", "smoother")
        )
    else:
        parts["measure"] = front = Part(corrface.FilterBank, {}, "measure", folder, hidden=("kind", "parameters"))
        given.setdefault("measure", preset.get("measure", traits_of(design.target).measure))
    if isinstance(given.get("device"), dict):
        given["device"] = _device(given["device"], folder)
    share_out(given, parts)
    kind = design.name if isinstance(design.name, str) and design.name in DESIGNS else design.target
    method = on_images(
        make_pipeline(front.make(kind=kind, parameters=design.values or None), classifier.make_classifier())
    )
    return method.set_params(**parts["method"].values) if on_planes else method


def _device(given: dict[str, Any], folder: Path) -> dict[str, Any]:
    from corrface.correlation.device import Device

    part = Part(Device, {}, "device", folder)
    try:
        share_out(given, {"device": part})
    except InputError as error:
        raise InputError(f"device: {error}") from None
    return part.values
