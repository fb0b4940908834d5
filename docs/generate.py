"""Writes commands.md and api.md from the code: python docs/generate.py"""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any, get_args, get_type_hints

import typer

import xlkaldi as xk
from xlkaldi.cli import steps
from xlkaldi.cli.main import app

DOCS = Path(__file__).parent
NOTICE = "<!-- Written by docs/generate.py. Edit the code, not this page. -->"
SHARED_FROM = 5  # commands that have the same option
PLACEHOLDERS = {"Path": "PATH", "int": "N", "float": "X"}


def _prose(text: str | None) -> str:
    """One line of Markdown, in which <tags> and stars outside code are text, and pages are links."""
    parts = re.split(r"(`[^`]*`)", " ".join((text or "").split()))
    parts[::2] = [re.sub(r"([<*])", r"\\\1", part) for part in parts[::2]]
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", "".join(parts))


def _commands(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", each)


def _steps() -> Iterator[tuple[str, Any]]:
    for script in sorted(DOCS.parent.glob("steps_py/*.py")):
        if script.stem != "lm":
            step = typer.Typer(add_completion=False)
            step.command()(getattr(steps, script.stem))
            yield f"steps_py/{script.name}", typer.main.get_command(step)


def all_commands() -> dict[str, Any]:
    return dict([*_commands("xlkaldi", typer.main.get_command(app)), *_steps()])


def _is_option(parameter: Any) -> bool:
    return parameter.opts[0].startswith("-")


def _written(parameter: Any, command: Any) -> str:
    if not _is_option(parameter):
        return parameter.metavar or parameter.name.upper() + ("..." if parameter.nargs < 0 else "")
    names = ", ".join(parameter.opts + parameter.secondary_opts)
    if parameter.is_flag:
        return names
    hint = get_type_hints(command.callback)[parameter.name]
    for kind in (hint, *get_args(hint)):
        if choices := getattr(kind, "__members__", None):
            return f"{names} {'|'.join(each.value for each in choices.values())}"
    kinds = re.findall(r"\w+", str(hint))
    placeholder = next((PLACEHOLDERS[kind] for kind in kinds if kind in PLACEHOLDERS), "TEXT")
    return f"{names} {parameter.metavar or placeholder}"


def _rows(command: Any) -> Iterator[tuple[str, str]]:
    for parameter in sorted(command.params, key=_is_option):
        meaning, default = _prose(parameter.help), getattr(parameter.default, "value", parameter.default)
        if parameter.multiple and not re.search("repeat|once for", meaning.lower()):
            meaning += " May be repeated."
        if parameter.secondary_opts and default is not None:
            meaning += " On by default." if default else " Off by default."
        elif default is not None and default is not False and "default" not in meaning.lower():
            meaning += f" Default: `{default}`."
        if meaning or _is_option(parameter):
            yield _written(parameter, command), meaning.strip()


def _usage(name: str, command: Any) -> str:
    needed = [each for each in sorted(command.params, key=_is_option) if each.required or not _is_option(each)]
    return " ".join([name, *(("{}" if each.required else "[{}]").format(_written(each, command)) for each in needed)])


def _table(rows: list[tuple[str, str]]) -> str:
    lines = [f"| `{name}` | {meaning} |" for name, meaning in [(c.replace("|", r"\|") for c in row) for row in rows]]
    return "\n".join(["| parameter | meaning |", "|---|---|", *lines]) if rows else ""


def commands_page() -> Iterator[str]:
    commands = all_commands()
    rows = {name: list(_rows(command)) for name, command in commands.items()}
    uses = Counter(row for each in rows.values() for row in each if row[0].startswith("-"))
    # Where commands give one name several meanings, only the commonest is shared.
    shared = sorted({row[0]: row for row, count in reversed(uses.most_common()) if count >= SHARED_FROM}.values())
    yield "# Commands"
    yield "Results go to standard output, and notices to standard error. `steps_py/lm.py` is `xlkaldi lm`."
    yield " · ".join(
        f"[{name.removeprefix('xlkaldi ')}](#{re.sub('[./]', '', name).replace(' ', '-')})" for name in rows
    )
    yield from ("## Shared options", _table(shared))
    for name, command in commands.items():
        yield from (f"## {name}", f"`{_usage(name, command)}`", _prose(command.help))
        yield _table([row for row in rows[name] if row not in shared])
        if others := [f"`{re.split('[ ,]', row[0])[0]}`" for row in shared if row in rows[name]]:
            yield f"[Shared](#shared-options): {', '.join(others)}."


def _definition(value: Any) -> Any:
    """Types and docstrings come from the source, where no version of Python rewrites them."""
    return ast.parse(inspect.getsource(value)).body[0]


def _call(function: Callable) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def _entry(name: str, node: ast.FunctionDef) -> str:
    returned = ast.unparse(node.returns).replace("'", "") if node.returns else "None"
    arrow = "" if returned == "None" else f" → `{returned}`"
    return ". ".join(filter(None, [f"- `{name}`{arrow}", _prose(ast.get_docstring(node))]))


def _class(name: str, value: type) -> Iterator[str]:
    node = _definition(value)
    yield from (f"### {name}", _prose(ast.get_docstring(node)))
    fields = [ast.unparse(each.target) for each in node.body if isinstance(each, ast.AnnAssign)]
    entries = [
        f"- `{ast.unparse(field.target)}`. {_prose(ast.literal_eval(after.value))}"
        for field, after in pairwise(node.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    ]
    if not entries and (public := [f"`{field}`" for field in fields if not field.startswith("_")]):
        yield f"Fields: {', '.join(public)}."
    for method in [each for each in node.body if isinstance(each, ast.FunctionDef)]:
        decorators = " ".join(map(ast.unparse, method.decorator_list))
        if method.name == "__init__":
            entries.append(_entry(value.__name__ + _call(value), method))
        elif not method.name.startswith("_"):
            owner = value.__name__ if re.search("classmethod|staticmethod", decorators) else ""
            call = "" if "property" in decorators else _call(getattr(value, method.name))
            entries.append(_entry(f"{owner}.{method.name}{call}", method))
    yield "\n".join(entries)


def api_page() -> Iterator[str]:
    yield "# Python API"
    yield "After `import xlkaldi as xk`. The [guide](guide.md#python) has an example. The code has all the types."
    described = set()
    for prefix, module in {"xk": xk, "xk.lm": xk.lm, "xk.lid": xk.lid}.items():
        values = {f"{prefix}.{name}": getattr(module, name) for name in sorted(module.__all__)}
        classes = {name: each for name, each in values.items() if inspect.isclass(each) and each not in described}
        described |= set(classes.values())
        yield f"## {prefix}"
        yield "\n".join(_short_entry(name, value) for name, value in values.items() if name not in classes)
        for name, value in classes.items():
            yield from _class(name, value)


def _short_entry(name: str, value: Any) -> str:
    if inspect.isclass(value):
        return f"- `{name}` is `xk.{value.__name__}`."
    if isinstance(value, ModuleType):
        return f"- `{name}`, a module."
    return _entry(name + _call(value), _definition(value)) if callable(value) else f"- `{name}` = `{value!r}`."


def pages() -> dict[Path, str]:
    parts = {"commands.md": commands_page(), "api.md": api_page()}
    return {DOCS / name: "\n\n".join(filter(None, [NOTICE, *each])) + "\n" for name, each in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
