"""Turns the package's array code into single passes over its arrays, where Numba would allocate for each expression.

It fuses `out[:] = expression`, `out += expression` and its kin, and a reduction of an expression. The expression is
made of `lanes.OPERATIONS` on numbers and one-dimensional arrays of floats. Arrays in one statement must be the same
or share no memory. Users' code needn't keep to that, so it is left to Numba.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core import codegen, compiler, compiler_machinery, ir, typed_passes

from ..inputs import is_builtin
from ..primitives import into
from . import lanes
from .lanes import Formula


class _Fuser:
    """Works on one block of typed code, in which each temporary is assigned once."""

    def __init__(self, block: Any, typemap: Any) -> None:
        self.block, self.typemap = block, typemap
        self.made = {each.target.name: each for each in block.find_insts(ir.Assign) if each.target.is_temp}
        self.absorbed: list[Any] = []
        self.leaves: list[Any] = []

    def definition(self, variable: Any) -> Any:
        return getattr(self.made.get(variable.name), "value", None)

    def operation(self, value: Any) -> tuple[Callable[..., Any] | None, list[Any]]:
        """The function that an expression applies, and its arguments."""
        op = getattr(value, "op", None)
        if op in ("binop", "inplace_binop"):
            return value.fn if op == "binop" else value.immutable_fn, [value.lhs, value.rhs]
        if op == "unary":
            return value.fn, [value.value]
        if op == "call" and not value.kws:
            return getattr(self.typemap[value.func.name], "typing_key", None), list(value.args)
        return None, []

    def formula(self, variable: Any) -> Formula:
        function, arguments = self.operation(self.definition(variable))
        if isinstance(self.typemap[variable.name], types.Array) and function in lanes.OPERATIONS:
            self.absorbed.append(self.made[variable.name])
            return function, *map(self.formula, arguments)
        if variable not in self.leaves:
            self.leaves.append(variable)
        return self.leaves.index(variable)

    def fused(self, job: Callable[..., Any], formula: Formula, place: Any) -> Any:
        """An expression that does the job in one pass, or None if it can't be done so."""
        if not lanes.can_read([self.typemap[leaf.name] for leaf in self.leaves]):
            return None
        self.block.body = [each for each in self.block.body if not any(each is gone for gone in self.absorbed)]
        return ir.Expr(op="fused", loc=place, job=job, formula=formula, leaves=self.leaves)

    def fuse(self, statement: Any) -> None:
        self.absorbed, self.leaves = [], []
        if isinstance(statement, ir.StaticSetItem) and statement.index == slice(None):
            if fused := self.write(statement.target, statement.value):
                result = self.block.scope.redefine("$fused", statement.loc)
                self.typemap[result.name], fused.job = types.none, None
                self.replace(statement, ir.Assign(fused, result, statement.loc))
        elif isinstance(statement, ir.Assign):
            function, arguments = self.operation(statement.value)
            if function and function in lanes.REDUCTIONS:
                formula = lanes.reduced(function, *map(self.formula, arguments))
                statement.value = self.fused(function, formula, statement.loc) or statement.value
            elif function in lanes.OPERATIONS and statement.value.op == "inplace_binop":
                statement.value = self.write(arguments[0], arguments[1], function) or statement.value

    def write(self, out: Any, values: Any, update: Callable[..., Any] | None = None) -> Any:
        if not isinstance(self.typemap[out.name], types.Array):
            return None
        self.leaves.append(out)
        formula = self.formula(values)
        return self.fused(into, (into, 0, (update, 0, formula) if update else formula), out.loc)

    def replace(self, statement: Any, *others: Any) -> None:
        place = next(k for k, each in enumerate(self.block.body) if each is statement)
        self.block.body[place : place + 1] = others

    def drop_rebinding(self, statement: Any) -> None:
        """`self.array += ...` works in place, so its store to the attribute changes nothing."""
        change = self.definition(statement.value)
        if getattr(change, "op", None) == "inplace_binop" and isinstance(self.typemap[change.lhs.name], types.Array):
            self.replace(statement)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Fuse(compiler_machinery.FunctionPass):  # type: ignore[misc]
    _name = "arena_fuse"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.targetctx.special_ops["fused"] = _lower
        for block in state.func_ir.blocks.values():
            fuser = _Fuser(block, state.typemap)
            for statement in list(block.find_insts(ir.SetAttr)):
                fuser.drop_rebinding(statement)
            if is_builtin(state.func_id.func):
                for statement in list(block.body):
                    fuser.fuse(statement)
        return True


def _lower(lowering: Any, fused: Any) -> Any:
    kinds, values = ([read(leaf.name) for leaf in fused.leaves] for read in (lowering.typeof, lowering.loadvar))
    result = lanes.emit(lowering.context, lowering.builder, fused.job, fused.formula, kinds, values)
    if fused.job is None:
        return lowering.context.get_dummy_value()
    if fused.job is not into:
        return result
    lowering.incref(kinds[0], values[0])
    return values[0]


class _Inlined(codegen.JITCodeLibrary):  # type: ignore[misc]
    """For a helper of ours, which runs only inside its callers. To optimise and emit it alone would double the wait."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        state = self.state
        # Any kernel may inherit `forceinline` from a caller. Only a helper has no wrapper for Python too.
        if state.flags.forceinline and state.flags.no_cpython_wrapper and is_builtin(state.func_id.func):
            state.library = _Inlined(state.targetctx.codegen(), state.func_id.func_qualname)
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        passes.add_pass_after(_Fuse, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]
