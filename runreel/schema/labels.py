def gettext_noop(label: str) -> str:
    """Marks a table's label for the translation catalogue. The server translates it where it is shown."""
    return label
