"""Rewrite the parts of the manual that are made from the source: python tools/update_manual.py

A part lies between `<!-- columns: MODULE.NAME -->` or `<!-- reference -->`, and `<!-- end -->`.
"""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name

import seedscope
from seedscope.core.settings import COMMON_OPTIONS, OPTIONS, options_for
from seedscope.jobs import JOBS

DOCS = Path(__file__).parents[1] / "docs"
PART = re.compile(r"(<!-- (?:columns: (.+?)|reference) -->\n).*?(<!-- end -->)", re.DOTALL)
INTERNAL = {"error", "given", "job", "totals", "strays", "to_shared_json"}
INTERNAL |= {"track", "record", "detect_skipped_frame", "end_tracks"}
"""Members that the fronts use, but that users are not promised."""


def updated(page: str) -> str:
    def part(match: re.Match) -> str:
        lines = column_table(match[2].split()) if match[2] else reference()
        return match[1] + "\n".join(lines).strip() + "\n" + match[3]

    return PART.sub(part, page)


def column_table(declarations: list[str]) -> Iterator[str]:
    """Columns with one meaning share a row."""
    names = defaultdict(list)
    for column in (column for each in declarations for column in resolve_name(each)):
        names[column.meaning].append(f"`{column.name.format('NAME')}`")
    yield "| Column | Meaning |\n|---|---|"
    yield from (f"| {', '.join(alike)} | {meaning} |" for meaning, alike in names.items())


def reference() -> Iterator[str]:
    for name in seedscope.__all__:
        [node] = ast.parse(inspect.getsource(getattr(seedscope, name))).body
        yield f"## {name}\n"
        if isinstance(node, ast.FunctionDef):
            yield f"```text\n{call(node)}\n```\n"
        yield f"{ast.get_docstring(node)}\n"
        if name == "Settings":
            yield from option_table()
        if isinstance(node, ast.ClassDef) and (rows := list(members(node))):
            yield "\n".join(["| Member | Meaning |", "|---|---|", *rows, ""])


def option_table() -> Iterator[str]:
    yield "| Keyword | Default | Jobs | Meaning |\n|---|---|---|---|"
    for name, option in OPTIONS.items():
        jobs = [job.name for job in JOBS.values() if name in options_for(job)]
        takers = "all" if name in COMMON_OPTIONS else ", ".join(jobs)
        yield f"| `{name}` | `{option.default!r}` | {takers} | {option.help} |"
    yield ""


def members(owner: ast.ClassDef) -> Iterator[str]:
    """A table row for each public method and field that has a docstring."""
    for node, following in pairwise([*owner.body, None]):
        match node, following:
            case ast.FunctionDef(name=name), _:
                is_call = not any("property" in ast.unparse(d) for d in node.decorator_list)
                shown, text = call(node) if is_call else name, ast.get_docstring(node)
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=text)):
                shown = name
            case _:
                continue
        if text and name not in INTERNAL and (name == "__init__" or not name.startswith("_")):
            shown = shown.replace("__init__", owner.name).replace("|", "\\|")
            yield f"| `{shown}` | {' '.join(text.split())} |"


def call(function: ast.FunctionDef) -> str:
    """The signature, with the type of the result but not those of the arguments."""
    for argument in (*function.args.args, *function.args.kwonlyargs):
        argument.annotation = None
    arguments = re.sub(r"^(self|cls)(, )?", "", ast.unparse(function.args))
    return f"{function.name}({arguments}) -> {ast.unparse(function.returns)}".removesuffix(
        " -> None"
    )


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(updated(path.read_text("utf-8")), "utf-8")
