from django.template.loader import render_to_string

from runreel.schema.values import Record


def render_fragment(name: str, context: Record) -> str:
    """A piece of the player as a plain string, since the JSON encoder refuses Django's subclass."""
    return str.strip(render_to_string(f"replay/{name}.html", context))
