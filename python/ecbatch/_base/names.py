"""The registry of named curves. A curve enters it when it is made, and is pickled by its name."""

from typing import Any

from .errors import shown

_curves: list[Any] = []
_by_alias: dict[str, Any] = {}


def register(known: Any, *aliases: str) -> None:
    """Each alias is in lower case, without separators."""
    _curves.append(known)
    _by_alias.update(dict.fromkeys((known.name.lower(), *aliases), known))


def weierstrass_curves() -> list[Any]:
    return [known for known in _curves if known._domain.curve is not None]


def curve(name: str) -> Any:
    """The curve with that name or alias, such as "P-256", in any case."""
    if not isinstance(name, str):
        raise TypeError(f"the name of a curve is a str, not {type(name).__name__}")
    found = _by_alias.get(name.lower().replace("-", "").replace("_", "").replace(" ", ""))
    if found is None:
        names = ", ".join(known.name for known in _curves)
        raise ValueError(f"unknown curve {shown(name)}: choose from {names}")
    return found


# So that the pickle of a curve names nothing private.
curve.__module__ = "ecbatch"
