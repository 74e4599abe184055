"""Classes by the name that a config file gives them, each with its own options."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model, model_validator

from sketchsmith.utils.validation import Schema, suggest


class Registry[Entry: type](dict[str, Entry]):
    def register[Registered: type](self, name: str) -> Callable[[Registered], Registered]:
        """A class decorator."""

        def add(entry: Any) -> Any:
            self[name] = entry
            return entry

        return add

    def require(self, name: str) -> str:
        """For a pydantic validator."""
        if name not in self:
            raise ValueError(f"there is no '{name}'. {suggest(name, self)}")
        return name


def import_modules(package: str) -> None:
    """Import a package's modules in the order of their names, so that their classes register."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")


class OpenTable(BaseModel):
    """A config table whose keys are its own fields, and those of the registered classes' options."""

    model_config = ConfigDict(frozen=True, extra="allow")

    @classmethod
    def registered_options(cls) -> list[type[Schema]]:
        raise NotImplementedError

    def options[Options: Schema](self, schema: type[Options]) -> Options:
        return schema.model_construct(**{key: getattr(self, key) for key in schema.model_fields})

    @model_validator(mode="before")
    @classmethod
    def _check_registered_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return dict(_joined(cls, *cls.registered_options()).model_validate(values))


@cache
def _joined(*schemas: type[BaseModel]) -> type[Schema]:
    fields: dict[str, Any] = {
        name: (field.annotation, field) for schema in schemas for name, field in schema.model_fields.items()
    }
    return create_model(schemas[0].__name__, __base__=Schema, **fields)
