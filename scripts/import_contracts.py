"""Two kinds of contract that import-linter does not have. pyproject.toml applies them."""

import graphlib
import sys

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output
from importlinter.application import contract_utils


def modules_of(graph: ImportGraph, package: str) -> list[str]:
    return sorted({package, *graph.find_descendants(package)})


class NoCycles(Contract):
    """No module of a package imports itself by way of others.

    import-linter's own `acyclic_siblings` misses a cycle between a package's `__init__.py` and one of its modules.
    """

    package = fields.StringField()
    ignore_imports = fields.SetField(subfield=fields.ImportExpressionField(), required=False)

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        contract_utils.remove_ignored_imports(graph, self.ignore_imports, contract_utils.AlertLevel.NONE)
        importers = {name: graph.find_modules_that_directly_import(name) for name in modules_of(graph, self.package)}
        try:
            graphlib.TopologicalSorter(importers).prepare()
        except graphlib.CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error("These imports form a cycle:")
        output.print_error(" -> ".join(check.metadata["cycle"]), bold=False)


class StandardLibraryOnly(Contract):
    """A package imports nothing but its own modules and the standard library."""

    package = fields.StringField()

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        own = modules_of(graph, self.package)
        foreign = [
            f"{importer} -> {imported}"
            for importer in own
            for imported in sorted(graph.find_modules_directly_imported_by(importer))
            if imported not in own and imported not in sys.stdlib_module_names
        ]
        return ContractCheck(kept=not foreign, metadata={"foreign": foreign})

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error(f"{self.package} may import only the standard library:")
        for line in check.metadata["foreign"]:
            output.print_error(line, bold=False)


class ImportsOnly(Contract):
    """A package imports nothing but its own modules, and those at or below the ones that are listed."""

    package = fields.StringField()
    allowed = fields.ListField(subfield=fields.StringField())

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        allowed = tuple(f"{name}." for name in (self.package, *self.allowed))
        foreign = [
            f"{importer} -> {imported}"
            for importer in modules_of(graph, self.package)
            for imported in sorted(graph.find_modules_directly_imported_by(importer))
            if not f"{imported}.".startswith(allowed)
        ]
        return ContractCheck(kept=not foreign, metadata={"foreign": foreign})

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error(f"{self.package} may import only {', '.join(self.allowed)}:")
        for line in check.metadata["foreign"]:
            output.print_error(line, bold=False)
