"""From what a user types as AGENT to a checked class."""

import difflib
import inspect
from collections.abc import Mapping
from types import CodeType
from typing import Any

from agent_client.agent import Agent
from agent_client.catalog import BUILT_IN
from mdp_core.errors import UserError, choices
from mdp_core.formats.specs import load_code

METHODS = ("actuate", "percept", "policy_update")
OTHER_NAMES = {
    "percept": ("perceive", "perception", "observe", "learn", "update"),
    "policy_update": ("update_policy", "updatePolicy", "policy_improvement", "end_episode", "on_episode_end"),
}
"""What people call these methods by mistake."""


def agent_class(agent: str | type[Agent]) -> type[Agent]:
    """Takes a class, a built-in name, `path/to/file.py:Class` or `module:Class`."""
    found: object = _find(agent) if isinstance(agent, str) else agent
    if not (isinstance(found, type) and issubclass(found, Agent)):
        name = getattr(found, "__name__", repr(found))
        raise UserError(f"{name} is not an Agent class. Write `class MyAgent(Agent):`, with Agent from agent_client.")
    for method in METHODS:
        _check_method(found, method)
    return found


def name_of(kind: type[Agent]) -> str:
    """A built-in agent's short name, or else the class's."""
    names = {place: name for name, place in BUILT_IN.items()}
    return names.get(f"{kind.__module__}:{kind.__name__}", kind.__name__)


def check_settings(kind: type[Agent], settings: Mapping[str, Any]) -> None:
    """Raises UserError unless the constructor takes these settings, and needs no others."""
    signature = inspect.signature(kind)
    known = list(signature.parameters)[2:]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    for key, value in settings.items():
        if key in known and isinstance(signature.parameters[key].default, float) and isinstance(value, tuple):
            raise UserError(f"The setting {key} is one number, but was read as {value}. Write decimals with a point.")
        if key not in known and not takes_any:
            raise UserError(f"{name_of(kind)} has no setting {key!r}. {choices(key, known)}")
    try:
        signature.bind(None, None, **settings)
    except TypeError as error:
        raise UserError(
            f"{kind.__name__}.__init__ must take (self, task, rng) and then settings, which have defaults or are "
            f"given with --set: {error}."
        ) from None


def _check_method(kind: type[Agent], name: str) -> None:
    method = getattr(kind, name)
    default = getattr(Agent, name)
    arguments = list(inspect.signature(default).parameters)
    form = f"def {name}({', '.join(arguments)})"
    if method is default:
        near = difflib.get_close_matches(name, set(dir(kind)) - set(dir(Agent)), n=1, cutoff=0.85)
        if near and not near[0].startswith(("_", name)):
            raise UserError(f"{kind.__name__}.{near[0]} is never called. Did you mean `{form}`?")
        for other in OTHER_NAMES.get(name, ()):
            if _takes(kind, other, arguments) and not _is_mentioned(kind, other):
                raise UserError(f"{kind.__name__}.{other} is never called. Did you mean `{form}`?")
        if name == "actuate":
            raise UserError(f"{kind.__name__} needs the method `{form}`, which returns an action.")
    if isinstance(inspect.getattr_static(kind, name), staticmethod | classmethod):
        arguments.remove("self")
    try:
        inspect.signature(method).bind(*arguments)
    except TypeError:
        raise UserError(f"{kind.__name__}.{name} has the wrong arguments. Write `{form}`.") from None


def _takes(kind: type[Agent], name: str, arguments: list[str]) -> bool:
    """Whether the class has a method of this name with as many arguments."""
    method = getattr(kind, name, None)
    return inspect.isfunction(method) and method.__code__.co_argcount == len(arguments)


def _is_mentioned(kind: type[Agent], name: str) -> bool:
    """Whether any of the class's methods uses this name, and so may call it as a helper."""
    methods = (inspect.unwrap(method) for owner in kind.__mro__ for method in vars(owner).values() if callable(method))
    return any(name in _names_in(method.__code__) for method in methods if inspect.isfunction(method))


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _find(spec: str) -> object:
    if ":" not in spec and spec not in BUILT_IN and not spec.endswith(".py"):
        raise UserError(f"There is no agent {spec!r}. {choices(spec, BUILT_IN)} Yours is given as file.py:Class.")
    return load_code(BUILT_IN.get(spec, spec), "class", "MyAgent", "`agent-client new` writes a starter.")
