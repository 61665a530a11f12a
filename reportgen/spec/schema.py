"""The spec's JSON Schema, which also accepts the short forms that the spec does."""

from typing import Any, get_args

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from reportgen.spec.fields import Several, names_with_options
from reportgen.spec.root import Spec

_AS_LIST = get_args(Several)[1].func
_NAME = {"type": ["string", "number", "boolean"]}


class _WithShortForms(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        full, function = super().function_before_schema(schema), schema["function"]["function"]
        if function is _AS_LIST:
            return {"anyOf": [full, full["items"]]}
        if function is names_with_options:
            mapping = full | {
                "additionalProperties": {"anyOf": [full["additionalProperties"], {"type": "null"}]}
            }
            return {"anyOf": [mapping, {"type": "array", "items": {"anyOf": [_NAME, mapping]}}, _NAME]}
        return full

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        full = super().model_schema(schema)
        for validator in schema["cls"].__pydantic_decorators__.model_validators.values():
            # A validator that wraps a bare value in a mapping shows which key the value is short for.
            if validator.info.mode == "before" and isinstance(expanded := validator.func(""), dict):
                return {"anyOf": [full, *(full["properties"][key] for key in expanded)]}
        return full


def spec_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_WithShortForms)
    for name, field in schema["properties"].items():
        if name not in schema["required"] and {"type": "null"} not in field.get("anyOf", ()):
            # A section whose lines are all commented out counts as absent.
            about = {key: field.pop(key) for key in ("description", "default") if key in field}
            schema["properties"][name] = {"anyOf": [field, {"type": "null"}], **about}
    return {"$schema": _WithShortForms.schema_dialect, **schema, "title": "reportgen spec"}
