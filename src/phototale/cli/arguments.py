"""What Typer's parser does not do."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

from typer.core import TyperCommand

from phototale.errors import OptionError

PAIRS = ("--note", "--say", "--caption")


class Command(TyperCommand):
    """Never takes one of its own flags for an option's value, as in `--title --force`.

    Typer has no option that takes two values and may be repeated, so `N TEXT` is joined into one.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options: dict[str, Any] = {
            flag: option
            for option in self.get_params(ctx)
            for flag in (*option.opts, *option.secondary_opts)
            if flag.startswith("-")
        }
        rest, parsed = list(args), []
        while rest and rest[0] != "--":
            parsed.append(flag := rest.pop(0))
            if flag in options and not options[flag].is_flag and rest:
                count, wanted = (2, "N and TEXT") if flag in PAIRS else (1, "a value")
                values, rest = rest[:count], rest[count:]
                for value in values:
                    if value.partition("=")[0] in options:
                        raise OptionError(f"{flag} needs {wanted} before {value}")
                parsed.append(" ".join(values))
                if flag in PAIRS and " " not in parsed[-1]:
                    raise OptionError(f"{flag} needs {wanted}")
        return super().parse_args(ctx, parsed + rest)


def with_groups(**groups: Callable[..., object]) -> Callable[[Callable[..., None]], Any]:
    """For options that commands share. Each named parameter gives way to those of its function,
    and the command gets what the function makes of them."""
    members = {name: signature(make).parameters for name, make in groups.items()}

    def decorate(command: Callable[..., None]) -> Any:
        @wraps(command)
        def run(**values: Any) -> None:
            for name, make in groups.items():
                values[name] = make(**{each: values.pop(each) for each in members[name]})
            command(**values)

        own = signature(command)
        spread = (members.get(name, {name: each}) for name, each in own.parameters.items())
        flat = [each.replace(kind=each.KEYWORD_ONLY) for some in spread for each in some.values()]
        run.__signature__ = own.replace(parameters=flat)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in flat}
        return run

    return decorate


def numbered(pairs: list[str] | None) -> list[tuple[int | str, str]]:
    """Joined `N TEXT` values. What is no number is left for `Options` to refuse."""
    parts = (pair.partition(" ") for pair in pairs or ())
    return [(int(n) if n.isdecimal() and len(n) < 10 else n, text) for n, _, text in parts]
