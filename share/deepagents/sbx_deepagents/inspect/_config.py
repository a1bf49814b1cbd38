"""A task's configuration: the options of sbx-create(1), as an object or as a TOML file."""

import tomllib
from pathlib import Path
from typing import Self, Unpack, cast

from pydantic import BaseModel, TypeAdapter, ValidationError, model_validator

from .._options import CreateOptions

CONFIG_FILE = "sbx.toml"
# Each sample has a name of its own.
OPTION_TYPES = {key: kind for key, kind in CreateOptions.__annotations__.items() if key != "name"}


class SbxConfig(BaseModel, extra="allow", frozen=True):
    """The options for each sample's sandbox, as in SbxConfig(image="python:3.13", memory="1G")."""

    def __init__(self, **options: Unpack[CreateOptions]) -> None:
        super().__init__(**options)

    def __hash__(self) -> int:
        """Inspect uses a configuration as a key, and lists and dictionaries have no hash."""
        return hash(frozenset(self.options))

    @property
    def options(self) -> CreateOptions:
        return cast(CreateOptions, self.model_dump())

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        for key, value in self.options.items():
            if key not in OPTION_TYPES:
                raise ValueError(f"there is no option '{key}'; use {', '.join(OPTION_TYPES)}")
            try:
                TypeAdapter(OPTION_TYPES[key] | None).validate_python(value, strict=True)
            except ValidationError as error:
                raise ValueError(f"option '{key}': {error.errors()[0]['msg']}") from None
        return self


def load(config: BaseModel | str | None) -> tuple[CreateOptions, str | None]:
    """Returns the options, and the directory at which their relative paths start."""
    match config:
        case None:
            return {}, None
        case SbxConfig():
            return config.options, None
        case str() if config.endswith(".toml"):
            path = Path(config).absolute()
            with path.open("rb") as file:
                return SbxConfig.model_validate(tomllib.load(file)).options, str(path.parent)
        case _:
            raise ValueError(f"sbx takes an SbxConfig or a file such as {CONFIG_FILE}, not {config!r}")
