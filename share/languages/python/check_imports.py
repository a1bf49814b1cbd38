# Looks up the modules that a program imports first, and runs none of them.
# Only modules that Python has already loaded are used, since a file could stand in for any other.
import _ast
import os
import sys

path = os.path.abspath(sys.argv[1])
directory = os.path.dirname(path)
directories = [directory]
while directories[-1].startswith(os.getcwd() + "/"):
    directories.append(os.path.dirname(directories[-1]))
sys.path[:0] = directories
# A package's own code runs first, and may provide anything.
if any(os.path.isfile(p) and os.path.getsize(p) for p in [f + "/__init__.py" for f in directories]):
    sys.exit()
with open(path if os.path.exists(path) else 0, "rb") as source:
    try:
        tree = compile(source.read(), path, "exec", _ast.PyCF_ONLY_AST)
    except (SyntaxError, ValueError):
        sys.exit()
for node in getattr(tree, "body", []):
    if isinstance(node, _ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, _ast.ImportFrom) and node.module and not node.level:
        names = [node.module]
    elif isinstance(node, _ast.Expr) and isinstance(node.value, _ast.Constant):
        continue
    else:
        break
    for name in [name.partition(".")[0] for name in names]:
        if name in sys.modules:
            continue
        spec = next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
        if not spec:
            place = f'  File "{sys.argv[1]}", line {node.lineno}, in <module>'
            sys.exit(f"{place}\nModuleNotFoundError: No module named '{name}'")
        # So may any module from outside the standard library.
        origin = spec.origin or ""
        standard = origin.startswith(os.path.dirname(os.__file__)) and "-packages/" not in origin
        if spec.has_location and not standard:
            sys.exit()
