"""Each pyproject.toml against its source, with no registry."""

import ast
import sys
from collections import Counter
from importlib.metadata import packages_distributions

from packaging.utils import canonicalize_name

from tests.packaging.workspace import OURS, PACKAGES, VERSION, each_package, lower_bounds

# One install of gentui-strands should give the command too.
NEVER_IMPORTED = {"gentui-strands": {"gentui"}}
# These run only with an extra, and say so when it is missing.
OPTIONAL_MODULES = (
    "gentui/a2ui/library.py",
    "gentui/a2ui/patterns.py",
    "gentui/a2ui/processor.py",
    "gentui/a2ui/tree.py",
    "gentui/a2ui/validation.py",
    "gentui/a2ui/values.py",
    "gentui/adapters/strands.py",
    "gentui/pytest_plugin/__init__.py",
    "gentui/pytest_plugin/collect.py",
    "gentui/pytest_plugin/running.py",
    "gentui/tui/kit/thumbnail.py",
    "gentui_core/hosting/project.py",
    "gentui_core/hosting/uv_command.py",
    "gentui_core/hosting/watch.py",
    "gentui_core/otlp/decode.py",
    "gentui_core/otlp/receiver.py",
    "gentui_core/spans/prices.py",
    "gentui_core/transport/asgi.py",
    "gentui_core/transport/asgi_stream.py",
    "gentui_core/transport/serve.py",
)
# These import what is in the user's environment.
FRAMEWORKS = ("gentui_host/frameworks/", "gentui_host/runners/")
# An editable install does not list its modules.
DISTRIBUTIONS = packages_distributions() | {
    marker.parent.name: [package.name] for package in PACKAGES for marker in package.folder.glob("src/*/py.typed")
}
# Many distributions share each of these namespaces.
DISTRIBUTIONS |= {"google": ["protobuf"], "opentelemetry": ["opentelemetry-proto"]}


def imported(package, *, optional):
    """The distributions that the package's optional modules import, or that its other modules do."""
    modules = set()
    for file in package.folder.glob("src/**/*.py"):
        path = file.as_posix()
        if path.endswith(OPTIONAL_MODULES) == optional and not any(folder in path for folder in FRAMEWORKS):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    modules.update(alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    modules.add(node.module)
    tops = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    return {canonicalize_name(name) for top in tops for name in DISTRIBUTIONS[top]} - {package.name}


def names(requirements):
    return {requirement.name for requirement in requirements}


@each_package
def test_it_requires_exactly_what_it_imports(package):
    assert names(package.required) == imported(package, optional=False) | NEVER_IMPORTED.get(package.name, set())
    assert imported(package, optional=True) <= names(package.required + package.optional)


@each_package
def test_siblings_are_pinned_so_that_pypi_cannot_outbid_them(package):
    assert package.project["version"] == VERSION
    for requirement in package.required + package.optional:
        if requirement.name in OURS:
            assert requirement.specifier == f"=={VERSION}", requirement


def test_each_third_party_has_one_lower_bound():
    """lowest.py installs these bounds together, so a second, lower one would go untested."""
    used = {name for package in PACKAGES for name in names(package.required + package.optional)}
    assert Counter(name for name, _ in lower_bounds()) == Counter(used - OURS)
