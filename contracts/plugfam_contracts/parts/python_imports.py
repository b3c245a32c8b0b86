"""Follows the imports of a plugin's Python script from file to file, to find those that would fail after an install."""

import ast
import posixpath
import sys
from functools import partial

from plugfam.readers import python
from plugfam.readers.regex import Regex
from plugfam.rules import Package, Unread, Unreadable, ends_with_path, join
from plugfam_contracts.parts.trace import LazySpan, Trace

# `sys.path.insert(…)`, `site.addsitedir(…)` or `PYTHONPATH`: modules may then come from any folder
_EXTENDS_PATH = Regex(rb"sys\.path\b|addsitedir|PYTHONPATH")
_REQUIRED_PYTHON = Regex(rb"""(?m)^# requires-python = ["'][>=~]=3\.(?P<minor>\d\d?)""")  # as `uv run` reads it
_NEWER_MODULES = ("annotationlib", "compression")  # in the standard library after Python 3.11


def follow(trace: Trace, path: str, *, runner_installs_packages: bool) -> None:
    """Adds to the trace each import that would fail when the Python script at `path` starts."""
    _Walk(trace, path, runner_installs_packages=runner_installs_packages).visit(path)


class _Walk:
    def __init__(self, trace: Trace, script: str, *, runner_installs_packages: bool) -> None:
        self._trace = trace
        self._package = trace.package
        self._script = script
        self._runner_installs_packages = runner_installs_packages  # as `uv run` does
        # Once anything adds to Python's search path, a module may come from any of the plugin's folders.
        self._is_path_extended = "PYTHONPATH" in trace.launch.variables or "PYTHONPATH" in trace.launch.text

    def visit(self, path: str) -> None:
        """Follows each import at the top level of one file."""
        source = self._package.binary(path)
        try:
            file = python.read(source)
        except Unreadable as error:
            self._add_unreadable(path, error)
            return
        if _EXTENDS_PATH.search(source.data):
            self._is_path_extended = True
        for statement in file.tree.body:  # only the top level: an import under `try`, `if` or `def` may be optional
            at = partial(file.span, statement)
            if isinstance(statement, ast.Expr) and _EXTENDS_PATH.match(ast.unparse(statement).encode()):
                self._check_added_folder(path, statement, at)
            elif isinstance(statement, ast.Import):
                for alias in statement.names:
                    self._import_absolute(alias.name, at)
            elif isinstance(statement, ast.ImportFrom) and statement.level:
                self._import_relative(path, statement, at)
            elif isinstance(statement, ast.ImportFrom):
                self._import_absolute(statement.module or "", at)

    def _add_unreadable(self, path: str, error: Unreadable) -> None:
        required = _REQUIRED_PYTHON.search(self._package.binary(self._script).data)
        if required and int(required["minor"]) > max(sys.version_info.minor, 12):  # 3.12's syntax is read on 3.11 too
            version = f"Python 3.{int(required['minor'])}"
            unread = Unread(error.span, "a script's imports", f"it is for {version}", f"Run plugfam on {version}.")
            self._trace.faults.append(("missing-import", unread))
        else:
            self._trace.add("may-not-start", error.span, error.message, error.help, subject=path)

    def _check_added_folder(self, importer: str, statement: ast.Expr, at: LazySpan) -> None:
        """Checks that a line such as `sys.path.insert(0, os.path.join(here, "../shared"))` stays inside the plugin."""
        constants = [node for node in ast.walk(statement) if isinstance(node, ast.Constant)]
        constants.sort(key=lambda constant: (constant.lineno, constant.col_offset))
        # The line's strings, from left to right, are taken for a path from the importing file's folder.
        strings = [constant.value for constant in constants if isinstance(constant.value, str)]
        folder = join(posixpath.dirname(importer) or ".", "/".join(strings))
        if folder.startswith("../") and self._package.has_folder(folder):
            message = f"{folder} is outside the plugin's folder, which is all that is installed"
            self._trace.add("may-not-start", at(), message, "Move its modules into the plugin.", subject=folder)

    def _import_relative(self, importer: str, statement: ast.ImportFrom, at: LazySpan) -> None:
        """Follows `from .module import name`, in the file `importer`."""
        if importer == self._script:
            message = "A file that is run as a script cannot import with a leading dot"
            self._trace.add("missing-import", at(), message, "Take the dot out.", subject=statement.module or ".")
        elif statement.module:  # in `from . import name`, the name need not be a file
            folder = join(importer, "../" * statement.level)  # one step up from the file for each leading dot
            self._follow_import(_module_file(self._package, folder, statement.module), statement.module, at)

    def _import_absolute(self, module: str, at: LazySpan) -> None:
        """Follows `import module` as Python would: to the standard library, the script's folder, or an added folder."""
        top_name = module.partition(".")[0]
        if top_name in sys.stdlib_module_names or top_name in _NEWER_MODULES:
            return
        folder = posixpath.dirname(self._script) or "."
        # Once Python has found `a` beside the script, it looks for `a.b` nowhere else.
        if _module_file(self._package, folder, top_name):
            self._follow_import(_module_file(self._package, folder, module), module, at)
            return
        elsewhere = _module_file_in_any_folder(self._package, module)
        if elsewhere and self._is_path_extended:
            self._follow_import(elsewhere, module, at)
            return
        may_be_installed = self._runner_installs_packages or self._trace.plugin_has_install_step()
        if not may_be_installed:
            self._add_not_found(module, elsewhere, at)

    def _add_not_found(self, module: str, elsewhere: str | None, at: LazySpan) -> None:
        """Adds the fault for a module that Python will not find. `elsewhere` is its file, if the plugin has one."""
        top_name = module.partition(".")[0]
        if elsewhere:
            message = f"Python does not look for `{module}` in {posixpath.dirname(elsewhere) or 'the top folder'}"
            hint = "It searches the script's own folder. Move the module there, or add its folder to `sys.path`."
            self._trace.add("may-not-start", at(), message, hint, subject=module)
            return
        # A plugin in notes/ can `import notes` if it has put the folder above notes/ on `sys.path`.
        if self._is_path_extended and top_name == self._package.folder.name:
            return
        message = f"`{top_name}` is not in the plugin, and no host installs Python packages"
        hint = "Add the module. For a package, run the script with `uv run`, or catch the ImportError."
        self._trace.add("may-not-start", at(), message, hint, subject=top_name)

    def _follow_import(self, path: str | None, module: str, at: LazySpan) -> None:
        """Visits the imported module at `path`, or adds a fault if the module was not found and `path` is None."""
        if path is None:
            message = f"There is no module `{module}`"
            self._trace.add("missing-import", at(), message, "Add it, or fix the name.", subject=module)
            return
        is_file = self._package.has(path)  # a folder with no `__init__.py` has no imports to follow
        if is_file and self._trace.check_installed(path, at) and self._trace.is_first_visit(path):
            self.visit(path)


def _module_file(package: Package, folder: str, module: str) -> str | None:
    """Returns the module's file, or its folder if that has no `__init__.py`."""
    stem = join(folder, module.replace(".", "/"))
    for path in (f"{stem}/__init__.py", f"{stem}.py"):
        if package.has(path):
            return path
    return stem if package.has_folder(stem) else None


def _module_file_in_any_folder(package: Package, module: str) -> str | None:
    """Returns the file of a module of that name, in any of the plugin's folders."""
    stem = module.replace(".", "/")
    for path in package.paths():
        if ends_with_path(path, f"{stem}.py") or ends_with_path(path, f"{stem}/__init__.py"):
            return path
    # A folder of Python files is a package too, even with no `__init__.py`.
    inside = [path for path in package.paths() if f"/{stem}/" in f"/{path}" and path.endswith(".py")]
    return posixpath.dirname(inside[0]) if inside else None
