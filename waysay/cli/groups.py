"""Groups of options. A command takes each as one dataclass, and `--help` lists it under a heading."""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any, ClassVar

from typer import Typer
from typer.core import TyperCommand


class Group:
    """The base of a dataclass whose fields are options."""

    heading: ClassVar[str]


class App(Typer):
    """Its commands may take groups."""

    def command(self, name: str | None = None, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(name, cls=_Command, **settings)
        return lambda function: register(_flattened(function))


def _flattened(command: Callable[..., None]) -> Callable[..., None]:
    """Return a command as typer is to see it, with each group's fields in place of the group."""
    groups: dict[str, type[Group]] = {}
    parameters: list[Parameter] = []
    headings: dict[str, str] = {}
    for name, parameter in signature(command).parameters.items():
        if isinstance(group := parameter.annotation, type) and issubclass(group, Group):
            groups[name] = group
            parameters += signature(group).parameters.values()
            headings |= dict.fromkeys(signature(group).parameters, group.heading)
        else:
            parameters.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in signature(group).parameters})
        command(**given)

    run.__annotations__ = {each.name: each.annotation for each in parameters}
    flat = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters])
    vars(run).update(__signature__=flat, headings=headings)
    return run


class _Command(TyperCommand):
    """Typer's own panels need rich, which would double the time that `--help` takes."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        headings = getattr(self.callback, "headings", {})
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list, Arguments=[], Options=[])
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                sections["Arguments"].append(
                    (str(parameter.metavar or parameter.name), getattr(parameter, "help", ""))
                )
            elif row := parameter.get_help_record(ctx):
                sections[headings.get(parameter.name, "Options")].append(row)
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)
