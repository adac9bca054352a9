"""Digests of our own code, read without importing it. Comments and docstrings do not count."""

import ast
from functools import cache
from pathlib import Path

from labelworth.digests import digest_file, digest_value

PACKAGE = Path(__file__).parents[1]
BYSTANDERS = {"labelworth.progress", "labelworth.errors"}
"""Modules that only talk to the user. A new wording must not retrain anything."""


@cache
def code_digest(*modules: str) -> str:
    """Digest of `modules`, all of ours that they import, and the templates that those render."""
    sources: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        file = _source_file(module)
        if file is None or module in sources or module in BYSTANDERS:
            continue
        sources[module], imported = _read(file)
        waiting += imported
    return digest_value(sources)


def _source_file(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != PACKAGE.name or not parts:
        return None
    path = PACKAGE.joinpath(*parts)
    return next((f for f in (path.with_suffix(".py"), path / "__init__.py") if f.is_file()), None)


@cache
def _read(file: Path) -> tuple[str, list[str]]:
    """A module's code, and the names that it imports."""
    tree = _WithoutDocstrings().visit(ast.parse(file.read_bytes()))
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imported += [str(node.module), *(f"{node.module}.{a.name}" for a in node.names)]
    templates = sorted(file.parent.glob("templates/*")) if "jinja2" in imported else []
    assets = [*map(digest_file, templates)]
    return "\n".join([ast.unparse(tree), *assets]), imported


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node
