"""Imports point down the list in docs/architecture.md."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parent.parent
FOLDERS = sorted(each.parent.name for each in ROOT.glob("xlkaldi/*/__init__.py"))


def listed_rows():
    layout = (ROOT / "docs/architecture.md").read_text("utf-8").split("## Layout")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", layout, re.MULTILINE)
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"(\w+)/`", cell)}


def imported_names(path):
    package = ".".join(path.parent.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{each.name}" for each in node.names)


def test_every_folder_is_listed_and_every_listed_one_exists():
    assert {name for name in listed_rows() if not (ROOT / name).is_dir()} == set(FOLDERS)


def test_imports_point_down_the_list():
    rows, wrong = listed_rows(), []
    for folder in FOLDERS:
        for path in (ROOT / "xlkaldi" / folder).rglob("*.py"):
            for name in imported_names(path):
                other = name.removeprefix("xlkaldi.").split(".")[0]
                if other != folder and other in rows and rows[other] <= rows[folder]:
                    wrong.append(f"{path.relative_to(ROOT)} imports {name}")
    assert not wrong, "\n".join(wrong)
