import ast
import doctest
import re

from cutwise import theory
from tests.support import ROOT

PAGE = ROOT / "docs" / "reference" / "theory.md"


def test_the_examples_in_the_docs_run():
    source = "\n".join(re.findall(r"```pycon\n(.*?)```", PAGE.read_text(), re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(source, {}, PAGE.name, str(PAGE), 0)
    result = doctest.DocTestRunner(verbose=False).run(examples)
    assert result.attempted == PAGE.read_text().count(">>> ") > 0
    assert not result.failed


def test_the_docs_name_everything_that_is_public():
    assert not set(theory.__all__) - set(re.findall(r"\w+", PAGE.read_text()))


def named_modules(file):
    """What a file imports, at its top or inside a function, and any text that is a dotted name."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and re.fullmatch(r"\w*(\.\w+)+", str(node.value)):
            yield str(node.value)


def test_nothing_on_the_serving_path_imports_the_theory():
    own = ROOT / "solver" / "cutwise" / "theory"
    files = [file for top in ("solver", "service") for file in (ROOT / top).rglob("*.py")]
    users = [file for file in files if any("theory" in n.split(".") for n in named_modules(file))]
    assert own / "__init__.py" in users
    assert [file for file in users if own not in file.parents] == []
