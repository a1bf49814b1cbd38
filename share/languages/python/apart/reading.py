"""What can be told about one of the suite's files without running it."""

from __future__ import annotations

import ast
import builtins
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sbx_runner.suite import Source, Suite


def last_name(node: ast.AST | None) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def called(node: ast.AST) -> str:
    """Returns the last part of the name that the node calls, or ""."""
    return last_name(node.func) if isinstance(node, ast.Call) else ""


def text_of(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


class Reading:
    def __init__(self, suite: Suite, source: Source) -> None:
        self.suite, self.source, self.nodes = suite, source, source.nodes
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.libraries = {module.partition(".")[0] for _, _, module in suite.foreign}
        # The full name of each thing that the file imports.
        self.origins: dict[str, str] = {}
        for node in self.nodes:
            for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
                top = alias.name.partition(".")[0]
                if isinstance(node, ast.ImportFrom):
                    self.origins[alias.asname or top] = f"{'.' * node.level}{node.module or ''}.{alias.name}"
                else:
                    self.origins[alias.asname or top] = alias.name if alias.asname else top

    def full_name(self, node: ast.AST) -> str:
        """Returns a name such as os.path.join, or "" if the expression does not begin with an import."""
        if isinstance(node, ast.Attribute):
            owner = self.full_name(node.value)
            return owner and f"{owner}.{node.attr}"
        return self.origins.get(node.id, "") if isinstance(node, ast.Name) else ""

    def is_programs(self, node: ast.AST) -> bool:
        """Tells whether the expression names or calls something that was imported from the program."""
        name = self.full_name(node.func if isinstance(node, ast.Call) else node)
        return name.partition(".")[0] in self.suite.program.tops

    def may_be_programs(self, node: ast.AST) -> bool:
        """Is also true of a name that nothing else explains, as after `import *`."""
        while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
            node = node.func if isinstance(node, ast.Call) else node.value
        name = last_name(node)
        if name not in self.origins:
            return not hasattr(builtins, name) and not self.defines(name)
        top, last = self.origins[name].partition(".")[0], self.origins[name].rpartition(".")[2]
        return (not top or top in self.suite.program.tops) and not self.defines(last)

    def defines(self, name: str) -> bool:
        """Tells whether the suite defines a class, a function or a library's object of that name."""
        makers = "|".join(self.libraries | {"TypeVar", "namedtuple"})
        return bool(re.search(rf"\b(class|def) +{name}\b|\b{name} *= *({makers})\b", self.suite.text))

    def function_of(self, node: ast.AST) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        while node in self.parents:
            node = self.parents[node]
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                return node
        return None

    def value_of(self, node: ast.expr) -> ast.expr:
        """Returns what its function last assigned to a variable, or else the expression itself."""
        function = self.function_of(node) if isinstance(node, ast.Name) else None
        values = [
            statement.value
            for statement in (function.body if function else ())
            if isinstance(statement, ast.Assign)
            and statement.lineno < node.lineno
            and last_name(statement.targets[0]) == last_name(node)
        ]
        return values[-1] if values else node
