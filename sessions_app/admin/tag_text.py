"""Tags as one line of text. A tag may itself hold a comma, and is then quoted as in CSV."""

import re

# A Chinese keyboard types the second.
_COMMAS = ",，"
_TAG = re.compile(rf'\s*"((?:[^"]|"")*)"\s*(?=[{_COMMAS}]|$)|([^{_COMMAS}]+)')


def join_tags(tags: list[str]) -> str:
    return ", ".join(map(_quoted, tags))


def split_tags(text: str) -> list[str]:
    return list(filter(None, (quoted.replace('""', '"') or plain.strip() for quoted, plain in _TAG.findall(text))))


def _quoted(tag: str) -> str:
    is_plain = tag == tag.strip() and not tag.startswith('"') and not any(comma in tag for comma in _COMMAS)
    return tag if is_plain else '"{}"'.format(tag.replace('"', '""'))
