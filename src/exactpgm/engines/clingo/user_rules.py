"""Checks the user's own rules, and spells the variables' names in them as the facts do.

clingo takes an atom that nothing derives to be false, so a misspelt name would quietly switch a
constraint off; and a rule that derived one of the encoding's atoms would falsify the value.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import clingo
from clingo import ast
from clingo.ast import AST, ASTType

from exactpgm.engines.clingo.facts import is_number
from exactpgm.engines.problem import StatementProblem
from exactpgm.errors import InputError
from exactpgm.names import nearest, require_known

_Signature = tuple[str, int]
# The documented predicates, each with the places of its arguments that are variables' names.
_NAME_PLACES: dict[_Signature, Sequence[int]] = {
    ("node", 1): (0,),
    ("member", 2): (1,),
    ("connected", 3): (0, 1),
    ("triplex", 3): (0, 1, 2),
    **{(name, 2): (0, 1) for name in ("arc", "edge", "adjacent", "ancestor", "complex")},
}
_DERIVABLE = {("arc", 2), ("edge", 2), ("condition", 1), ("member", 2)}
_UNSUPPORTED = {
    ASTType.ProjectAtom: "#project",
    ASTType.ProjectSignature: "#project",
    ASTType.Script: "#script",
}


def adapt_rules(
    files: Iterable[tuple[str, str]], encoding: str, problem: StatementProblem
) -> tuple[str, bool]:
    """The rules of these (path, text) pairs as one text, and whether they have an objective."""
    statements = [(path, each) for path, text in files for each in _parse(path, text)]
    ours = {signature for each in _parse("", encoding) for signature in _signatures(each)}
    theirs = {signature for _, each in statements for signature in _derived(each)}
    constants = {each.name for _, each in statements if each.ast_type == ASTType.Definition}
    lines = ["% The user's rules."]
    for path, statement in statements:
        where = f"{path}, line {statement.location.begin.line}"
        _check_directive(statement, problem.statements.decimals, where)
        _check_predicates(statement, ours, theirs, where)
        lines.append(str(_Naming(statement, problem.names, constants, where)(statement)))
    return "\n".join(lines), any(each.ast_type == ASTType.Minimize for _, each in statements)


def _parse(path: str, text: str) -> list[AST]:
    """The statements, without pools, once clingo has found them well formed and safe."""
    statements: list[AST] = []
    messages: list[str] = []

    def log(code: clingo.MessageCode, message: str) -> None:
        if code == clingo.MessageCode.RuntimeError:
            messages.append(" ".join(message.replace("<string>:", "line ").split()))

    try:
        ast.parse_string(text, lambda each: statements.extend(each.unpool()), logger=log)
        control = clingo.Control(logger=log)
        with ast.ProgramBuilder(control) as builder:
            for statement in statements:
                if statement.ast_type not in _UNSUPPORTED:
                    builder.add(statement)
        control.ground([])
    except (RuntimeError, UnicodeError) as error:
        hint = ' (a name that starts with a capital needs "quotes")' * ("unsafe" in str(messages))
        raise InputError(f"{path}, {messages[0] if messages else error}{hint}") from None
    return [each for each in statements if each.ast_type != ASTType.Comment]


def _descendants(node: AST, without: str = "") -> Iterator[AST]:
    yield node
    for key in node.child_keys:
        children = getattr(node, key) if key != without else None
        for child in [children] if isinstance(children, AST) else children or ():
            yield from _descendants(child, without)


def _signatures(node: AST) -> Iterator[_Signature]:
    for each in _descendants(node):
        if each.ast_type == ASTType.SymbolicAtom and each.symbol.ast_type == ASTType.Function:
            yield each.symbol.name, len(each.symbol.arguments)


def _derived(statement: AST) -> Iterator[_Signature]:
    if statement.ast_type == ASTType.Defined:
        yield statement.name, statement.arity
    elif statement.ast_type == ASTType.External:
        yield from _signatures(statement.atom)
    elif statement.ast_type == ASTType.Rule:
        for each in _descendants(statement.head, without="condition"):
            if each.ast_type == ASTType.Literal and each.sign == ast.Sign.NoSign:
                yield from _signatures(each)
            elif each.ast_type == ASTType.HeadAggregateElement:
                yield from _signatures(each.condition.literal)


def _check_directive(statement: AST, decimals: int, where: str) -> None:
    if statement.ast_type in _UNSUPPORTED:
        raise InputError(f"{where}: {_UNSUPPORTED[statement.ast_type]} is not supported")
    if statement.ast_type == ASTType.Program and str(statement) != "#program base.":
        raise InputError(f"{where}: only the part base is grounded, not {statement.name}")
    if statement.ast_type == ASTType.Minimize and decimals:
        priority = str(statement.priority).lstrip("-")
        if not priority.isdigit() or int(priority) == 0:
            raise InputError(
                f"{where}: whole weights cannot be added to statements whose weights have "
                "decimals; give these a priority other than 0, or scale the statements' weights"
            )


def _check_predicates(
    statement: AST, ours: set[_Signature], theirs: set[_Signature], where: str
) -> None:
    for name, arity in _derived(statement):
        if (name, arity) in ours - _DERIVABLE:
            raise InputError(
                f"{where}: only the encoding may derive {name}/{arity}; to require it, write "
                f":- not {name}(...). If the predicate is your own, rename it"
            )
    for name, arity in _signatures(statement):
        if (name, arity) not in ours | theirs:
            known = [f"{n}/{a}" for n, a in theirs | (ours & set(_NAME_PLACES))]
            hint = nearest(f"{name}/{arity}", known)
            raise InputError(f"{where}: nothing derives {name}/{arity}; the nearest is {hint}")


class _Naming(ast.Transformer):
    """Gives each variable the one spelling that it has in the facts."""

    def __init__(self, statement: AST, names: Sequence[str], constants: set[str], where: str):
        self.names, self.constants, self.where = names, constants, where
        variables = (each for each in _descendants(statement) if each.ast_type == ASTType.Variable)
        self.uses = Counter(variable.name for variable in variables)

    def visit_SymbolicTerm(self, term: AST) -> AST:
        name = self._spelled(term)
        if name is None or name not in self.names:
            return term
        return term.update(
            symbol=clingo.Number(int(name)) if is_number(name) else clingo.String(name)
        )

    def visit_SymbolicAtom(self, atom: AST) -> AST:
        if atom.symbol.ast_type == ASTType.Function:
            arguments = atom.symbol.arguments
            for place in _NAME_PLACES.get((atom.symbol.name, len(arguments)), ()):
                self._check_name(arguments[place])
        return atom.update(**self.visit_children(atom))

    def _check_name(self, term: AST) -> None:
        if term.ast_type == ASTType.Variable:
            if term.name in self.names and self.uses[term.name] == 1:
                raise InputError(
                    f'{self.where}: {term.name} stands for any node; write "{term.name}" for the '
                    "variable of that name, or _ for any"
                )
        elif term.ast_type != ASTType.SymbolicTerm:
            if not all(map(is_number, self.names)):
                raise InputError(f'{self.where}: {term} is not a name; put a name in "quotes"')
        elif (name := self._spelled(term)) is not None:
            require_known(name, self.names, self.where)

    def _spelled(self, term: AST) -> str | None:
        """The name that a string, a number or a word spells, unless the word is a #const."""
        if term.symbol.type == clingo.SymbolType.String:
            return str(term.symbol.string)
        return None if str(term) in self.constants else str(term)
