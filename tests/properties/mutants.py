"""Copies of a module with one check broken, drawn from its syntax tree."""

import ast
import copy
import inspect
from types import ModuleType

MOVED_BY_ONE = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}


def mutants_of(module):
    """Pairs of a description and the broken module, which is never imported."""
    source = inspect.getsource(module)
    tree = ast.parse(source)
    for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
        sound = function.body
        for position, node in enumerate(_nodes(sound)):
            for replacement in _breakages(node, _conditions(function)):
                body = copy.deepcopy(sound)
                swap = _Swap(_nodes(body)[position], replacement)
                function.body = [swap.visit(statement) for statement in body]
                mutant = ModuleType(module.__name__)
                exec(compile(ast.fix_missing_locations(tree), module.__file__, "exec"), vars(mutant))
                function.body = sound
                yield f"line {node.lineno}: `{ast.unparse(node)}` became `{ast.unparse(replacement)}`", mutant


def _nodes(body):
    nodes = [node for statement in body for node in ast.walk(statement)]
    annotations = [node.annotation for node in nodes if isinstance(node, ast.AnnAssign)]
    never_run = {node for annotation in annotations for node in ast.walk(annotation)}
    return [node for node in nodes if node not in never_run]


def _conditions(function):
    for node in ast.walk(function):
        match node:
            case ast.If() | ast.IfExp() | ast.While():
                yield node.test
            case ast.comprehension():
                yield from node.ifs
            case ast.BoolOp():
                yield from [node, *node.values]
            case ast.Compare():
                yield node


def _breakages(node, conditions):
    if node in conditions:
        yield from (ast.Constant(True), ast.Constant(False))
    match node:
        case ast.BoolOp(op, values):
            for rest in _one_dropped(values):
                yield ast.BoolOp(op, rest) if len(rest) > 1 else rest[0]
        case ast.Compare(left, ops, comparators):
            for index, op in enumerate(ops):
                if moved := MOVED_BY_ONE.get(type(op)):
                    yield ast.Compare(left, [*ops[:index], moved(), *ops[index + 1 :]], comparators)
                    for step in (ast.Add(), ast.Sub()):
                        yield ast.Compare(ast.BinOp(left, step, ast.Constant(1)), ops, comparators)
        case ast.Tuple(items, ast.Load()) if len(items) > 1:
            yield from (ast.Tuple(rest, ast.Load()) for rest in _one_dropped(items))
        case ast.Set(items) if len(items) > 1:
            yield from map(ast.Set, _one_dropped(items))
        case ast.Name(name) if name in OPPOSITES:
            yield ast.Name(OPPOSITES[name], ast.Load())


def _one_dropped(items):
    return [items[:index] + items[index + 1 :] for index in range(len(items))]


class _Swap(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)
