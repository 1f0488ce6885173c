"""Turns settings into options. A flag beats its WORDTIDE_* variable, which beats the file."""

import json
import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import Field, fields
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args

import click

from wordtide.stream.errors import InputError, SettingsError
from wordtide.stream.settings import Settings, require_known

Callback = Callable[..., Any]
Kind = TypeVar("Kind", bound=Settings)

READING = (
    "text_field",
    "time_field",
    "id_field",
    "author_field",
    "rating_field",
    "day_first",
    "time_unit",
    "rating_scale",
    "encoding",
    "skip_bad",
)
DAEMON_ONLY = ("grace", "retention", "history")
REPLAY_ONLY = ("since", "until", "every_use", "candidates")

state_option = click.option(
    "--state",
    metavar="DIR_OR_URL",
    required=True,
    help="A daemon's or a replay's folder, or a PostgreSQL URL.",
)

out_option = partial(
    click.option,
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the report and the data files.",
)


class Words(click.ParamType):  # type: ignore[type-arg]
    """Words between commas. A list in the file is taken as it stands."""

    name = "words"
    envvar_list_splitter = ","

    def convert(self, value: Any, param: Any, ctx: Any) -> list[str]:
        return value.split(",") if isinstance(value, str) else list(value)


def files_argument(callback: Callback) -> Callback:
    kind = click.Path(allow_dash=True, path_type=Path)
    return click.argument("files", nargs=-1, required=True, type=kind, callback=_files)(callback)


def _files(_: click.Context, __: click.Parameter, files: Sequence[Path]) -> Sequence[Path]:
    """In `--watch sick fire`, the shell has made a file of the second word."""
    for file in files[1:]:
        if str(file).replace(",", "").isalpha() and not file.exists():
            raise InputError(
                f"{file}: there is no such file or folder. If it is a word to watch, put all the "
                'words in quotes with commas between, as in --watch "sick,tea party"'
            )
    return files


def command(name: str | None = None) -> Callable[[Callback], click.Command]:
    """Like `click.command`, but each option can also come from --config or the environment."""
    config = click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        is_eager=True,
        expose_value=False,
        callback=_use_config,
        help="TOML file with any of these settings.",
    )
    context = {"auto_envvar_prefix": "WORDTIDE", "show_default": True}
    return lambda callback: click.command(name, context_settings=context)(config(callback))


def setting_options(
    kind: type[Settings] = Settings, only: Collection[str] = (), without: Collection[str] = ()
) -> Callable[[Callback], Callback]:
    """Add an option for each setting; `settings_from` gathers their values again."""

    def decorate(callback: Callback) -> Callback:
        for declared in reversed(fields(kind)):
            if declared.name in (only or [declared.name]) and declared.name not in without:
                callback = _option(declared)(callback)
        return callback

    return decorate


def settings_from(values: Mapping[str, Any], kind: type[Kind]) -> Kind:
    watch = [word for words in values.get("watch", ()) for word in words]
    return kind(**{**values, "watch": watch})


def watch_file() -> Path | None:
    """The running command's file, if that is where its watched words came from."""
    context = click.get_current_context()
    from_file = context.get_parameter_source("watch") is click.core.ParameterSource.DEFAULT_MAP
    return context.meta["config"] if from_file else None


def read_watch(path: Path) -> Sequence[str]:
    """The words that a settings file lists now."""
    return Settings(watch=_watch(_read(path).get("watch", []), path)).watch


def _option(declared: Field[Any]) -> Callable[[Callback], Callback]:
    details, flag = declared.metadata, "--" + declared.name.replace("_", "-")
    kinds = get_args(declared.type) if isinstance(declared.type, UnionType) else [declared.type]
    kind: Any = next(kind for kind in kinds if kind is not NoneType)
    multiple = kind == Sequence[str]
    if kind is bool:
        flag = f"{flag}/--no-{flag[2:]}"
    elif kind is Path:
        kind = click.Path(dir_okay=False, path_type=Path)
    elif multiple:
        kind = Words() if declared.name == "watch" else str
    return click.option(
        details.get("flag", flag),
        declared.name,
        type=kind,
        is_flag=kind is bool or None,
        multiple=multiple,
        default=declared.default,
        metavar=details.get("metavar"),
        help=details["help"] + _range(details),
    )


def _range(details: Mapping[str, Any]) -> str:
    return f" From {details['low']:,} to {details['high']:,}." if "low" in details else ""


def _use_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    values = _read(path)
    require_known(values, _setting_names(context.find_root().command), f"{path}: ")
    options = (option for option in _configurable(context.command) if option.name in values)
    context.default_map = {o.name: _value(o, values[o.name], path) for o in options}
    context.meta["config"] = path


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path} cannot be read as TOML in UTF-8: {error}") from None
    return {key.replace("-", "_"): value for key, value in table.items()}


def _configurable(command: click.Command) -> list[click.Option]:
    options = (option for option in command.params if isinstance(option, click.Option))
    return [option for option in options if option.expose_value and option.allow_from_autoenv]


def _setting_names(root: click.Command) -> set[str]:
    """One file serves every command, so a key may belong to any of them."""
    names = {option.name for option in _configurable(root)}
    return names.union(*map(_setting_names, getattr(root, "commands", {}).values()))


def _value(option: click.Parameter, value: Any, path: Path) -> Any:
    """A file's value as it would be typed after the flag, so that both are checked alike."""
    if option.name == "watch":
        return [_watch(value, path)]
    if option.multiple and isinstance(value, dict):
        return [
            f"{key}={json.dumps(one, ensure_ascii=False, default=str)}"
            for key, one in value.items()
        ]
    values = value if option.multiple and isinstance(value, list) else [value]
    if any(isinstance(one, dict | list) for one in values):
        shape = "a list of strings" if option.multiple else "a single value"
        raise SettingsError(f"{path}: {option.name} must be {shape}")
    typed = [str(one) for one in values]
    return typed if option.multiple else typed[0]


def _watch(value: Any, path: Path) -> list[str]:
    words = value.split(",") if isinstance(value, str) else value
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise SettingsError(f'{path}: watch must be a list of quoted words, as in ["sick", "fire"]')
    return words
