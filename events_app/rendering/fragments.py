from django.template import Context, Engine

from runreel.schema.values import Record


def render_fragment(name: str, context: Record) -> str:
    """A piece of the player as a plain string, since the JSON encoder refuses Django's subclass."""
    # Its bare numbers are seqs and ids, which need no look-up of the reader's number format.
    return str.strip(Engine.get_default().get_template(f"replay/{name}.html").render(Context(context, use_l10n=False)))
