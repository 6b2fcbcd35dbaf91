"""A user's own code, named in a config as `file.py:name` or `module:name`."""

import ast
import re
import sys
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module, invalidate_caches
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from itertools import product, takewhile
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from corrface.config.presets import FUNCTION_PARAMETERS
from corrface.errors import InputError, unknown
from corrface.reads import Reads, is_installed, watching

if TYPE_CHECKING:
    from corrface.config.schema import Method

_DATA_NAME = re.compile(r"""["']([^"'\n]+\.(?:png|jpe?g|pgm|bmp|tiff?|h5|hdf5|mat|nc|onnx|pt|pb|xml|parquet|so))["']""")
_loaded: dict[Path, tuple[str, ModuleType]] = {}
_reads: dict[Path, Reads] = {}
_added_paths: set[str] = set()


def is_plugin(value: Any) -> bool:
    return isinstance(value, str) and ":" in value


def plugins_of(method: Method, folder: Path) -> list[Plugin]:
    """All the user's code that a method names."""

    def named(value: Any) -> list[str]:
        if isinstance(value, dict):
            keys = ("name", "filter", "classifier", *FUNCTION_PARAMETERS)
            return [name for key in value if key.rpartition(".")[2] in keys for name in named(value[key])]
        if isinstance(value, list):
            return [name for each in value for name in named(each)]
        return [value] if is_plugin(value) else []

    names = named([{"name": method.name}, method.model_extra, method.tune])
    return [Plugin(name, folder) for name in sorted(set(names))]


def reads_of(method: Method, folder: Path) -> list[Reads]:
    """What the method's plugins have read. A file that a parameter names counts, since a library may open it unseen."""

    def texts(value: Any) -> list[str]:
        if isinstance(value, dict | list):
            return [text for each in (value.values() if isinstance(value, dict) else value) for text in texts(each)]
        return [value] if isinstance(value, str) else []

    reads = [plugin.reads for plugin in plugins_of(method, folder)]
    for each, text, place in product(reads, texts([method.model_extra, method.tune]), (folder, Path())):
        each.note_if_present(place / text)
    return reads


def forget_plugins() -> None:
    """Have users' code imported afresh, since what it has read or remembered may be out of date."""
    _loaded.clear()
    for reads in _reads.values():
        for name in reads.modules():
            sys.modules.pop(name, None)
    _reads.clear()


@dataclass(frozen=True)
class Plugin:
    """Modules are looked for beside the config, and then on Python's path."""

    reference: str
    folder: Path

    def digest(self) -> str:
        """A hash of its source, and of the user's other modules that this imports.

        Its place counts too, since the same code in a copied project reads other files.
        """
        place = b"" if is_installed(self._file()) else bytes(self._file())
        return sha256(b"\0".join([place, *(path.read_bytes() for path in sorted(self._sources()))])).hexdigest()[:32]

    @property
    def reads(self) -> Reads:
        """The files that its code has read in this process."""
        file = self._file()
        if file not in _reads:
            _reads[file] = Reads()
            for name in _named_data(self._sources()):
                for place in {self._root(), self.folder, Path()}:
                    _reads[file].note_if_present(place / name)
        return _reads[file]

    def load(self) -> Any:
        file, digest = self._file(), self.digest()
        location, _, name = self.reference.rpartition(":")
        if _loaded.get(file, ("", None))[0] != digest:
            _loaded[file] = digest, self._import(location, file, digest)
        module = _loaded[file][1]
        if not hasattr(module, name):
            raise InputError(f"{self.reference}: {unknown('name', name, (n for n in vars(module) if n[0] != '_'))}")
        return getattr(module, name)

    def _file(self) -> Path:
        location = self.reference.rpartition(":")[0]
        if location.endswith(".py"):
            file = (self.folder / Path(location).expanduser()).resolve()
            if not file.is_file():
                raise InputError(f"{self.reference}: there is no file {file}")
            return file
        for file in _module_files(self.folder.joinpath(*location.split("."))):
            return file.resolve()
        try:
            spec = find_spec(location)
        except ImportError, ValueError:
            spec = None
        if spec is None or not spec.has_location:
            raise InputError(f"{self.reference}: there is no module {location!r} beside the config or installed")
        return Path(str(spec.origin))

    def _root(self) -> Path:
        """Where its own imports are looked for."""
        return self._file().parent if self.reference.rpartition(":")[0].endswith(".py") else self.folder.resolve()

    def _sources(self) -> set[Path]:
        roots = [self._root(), *(Path(entry) for entry in sys.path if entry and entry not in _added_paths)]
        roots = [root for root in roots if not is_installed(root)]
        packages = takewhile(Path.is_file, (parent / "__init__.py" for parent in self._file().parents))
        found, waiting = set(), [self._file(), *packages]
        while waiting:
            if (file := waiting.pop()) not in found:
                found.add(file)
                waiting += [] if is_installed(file) else _imported_files(file, roots)
        return found

    def _import(self, location: str, file: Path, digest: str) -> ModuleType:
        # Python would otherwise reuse what it imported before an edit, or a namesake from another config's folder.
        own = {str(path) for path in self._sources() if not is_installed(path)}
        for name, module in list(sys.modules.items()):
            origin = getattr(module, "__dict__", {}).get("__file__")
            if origin in own or (origin and name != "__main__" and str(Path(origin).parent) in _added_paths):
                del sys.modules[name]
        _search_first(self._root())
        try:
            with watching([self.reads]):
                if not location.endswith(".py"):
                    return import_module(location)
                spec: Any = spec_from_file_location(f"corrface_plugin_{digest}", file)
                sys.modules[spec.name] = module = module_from_spec(spec)
                spec.loader.exec_module(module)
                return module
        except Exception as error:
            raise InputError(f"{self.reference} cannot be imported: {type(error).__name__}: {error}") from error


def _search_first(folder: Path) -> None:
    """Before other configs' folders, but after Python's own path, which a user's file must not hide."""
    if str(folder) not in sys.path or str(folder) in _added_paths:
        others = sorted(_added_paths - {str(folder)})
        _added_paths.add(str(folder))
        sys.path[:] = [*(entry for entry in sys.path if entry not in _added_paths), str(folder), *others]
    invalidate_caches()


def _named_data(sources: set[Path]) -> list[str]:
    """Compiled libraries open files unseen, so names of their usual kinds in the source count as read."""
    own = (source.read_text("utf-8", "replace") for source in sources if not is_installed(source))
    return [name for text in own for name in _DATA_NAME.findall(text)]


def _imported_files(file: Path, roots: list[Path]) -> list[Path]:
    try:
        nodes = ast.walk(ast.parse(file.read_bytes()))
    except SyntaxError, ValueError:
        return []  # importing it will say so
    stems = []
    for node in nodes:
        if isinstance(node, ast.Import):
            stems += [root.joinpath(*alias.name.split(".")) for root in roots for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            for root in list(file.parents)[node.level - 1 : node.level] if node.level else roots:
                package = root.joinpath(*(node.module or "").split("."))
                stems += [package, *(package / alias.name for alias in node.names)]
    # Importing a.b runs a too.
    stems += [parent for stem in stems for parent in takewhile(lambda path: path not in roots, stem.parents)]
    return [path for stem in stems for path in _module_files(stem) if not is_installed(path)]


def _module_files(stem: Path) -> list[Path]:
    return [path for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()]
