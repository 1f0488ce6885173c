"""Imports run one way, and every package that is imported is declared."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A part may import only from the layers before its own.
LAYERS = [
    "errors records",
    "slices hub",
    "resources matching store",
    "sources",
    "settings",
    "tracking outputs",
    "web discovery",
    "replay",
    "comparison daemon preview",
    "api",
    "cli public",
]
LEVELS = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}


def imports(folder):
    """Each file's part, and the dotted name of each thing that it imports, however lazily."""
    for path in sorted((ROOT / folder).rglob("*.py")):
        part = path.relative_to(ROOT / folder).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((part, (start + name.name).split(".")) for name in node.names)


def plain(name):
    return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")


def test_each_part_of_stream_imports_only_from_lower_layers():
    edges = {
        (part, name[2]) for part, name in imports("stream") if name[:2] == ["wordtide", "stream"]
    }
    assert not {(a, b) for a, b in edges if a != b and LEVELS[b] >= LEVELS[a]}


def test_models_never_import_stream():
    assert not [name for _, name in imports("models") if name[:2] == ["wordtide", "stream"]]


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [needed for name, needed in project["optional-dependencies"].items() if name != "dev"]
    declared = {plain(line) for needed in (project["dependencies"], *extras) for line in needed}
    used = {name[0] for folder in ("stream", "models") for _, name in imports(folder)}
    owners = packages_distributions()
    outside = used - sys.stdlib_module_names - {"wordtide"}
    assert not {top for top in outside if not declared & set(map(plain, owners.get(top, [top])))}
