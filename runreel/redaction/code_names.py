"""Tells a variable or a type from a secret, where a digit or an acronym in its name makes it look random."""

import re

from runreel.redaction.shapes import SAMPLE

# Any other digit within a word, as in `Sup3rSecret`, is taken for a person's invention.
_TERM = (
    rb"(?i:base(?:32|58|64)|u?int(?:8|16|32|64|256)|bytes32|sha(?:1|3|256|384|512)|md5|oauth[12]|utf(?:8|16)|b64"
    rb"|(?:ed|x)(?:25519|448)|x509|pkcs(?:1[12]?|7|8)|(?:aes|p)(?:128|256|384)|argon2|pbkdf2|socks5|auth0|s3|ec2|v[1-9])"
)
_WORD = re.compile(rb"%b|[A-Z][a-z]++|[a-z]{2,}+|[A-Z]{2,}(?![a-z])" % _TERM)
_NAME = re.compile(rb"(?:(?>%b)[_$]?(?:[0-9]?[?!]?\.)?)++(?P<number>[0-9]?)!?" % _WORD.pattern)
_TYPE_WORDS = frozenset(b"str string bytes array buffer type types data object".split())
# Random letters can fall into the shape of words, but hardly into one of these.
_CODE_WORDS = _TYPE_WORDS | frozenset(
    b"key keys token secret password passwd passphrase pass pwd credential credentials auth user username "
    b"config settings options params props args form body input value hash sha256 md5 base64".split()
)
_DECLARATION = re.compile(rb"(?<![\w-])(?:const|let|let mut|var|val|type) \Z")
_VARIABLE = re.compile(rb"[A-Za-z_$][\w$.]{0,40}")
# A comma alone is not enough: prose has those too.
_MORE_CODE = re.compile(rb"[;,]?[ \t]*+[)}]|[;,][ \t]*+(?:[\r\n]|\\n|//|$)|, [\w*]++[:,=)]|\[\]| (?:\||\?\?|= |as )")
_CALL = re.compile(rb"\([^\n)]{0,200}+\)")


def is_declared(before: bytes, value: bytes) -> bool:
    """After `const secret =`, a bare word can only be a variable. `before` is what precedes the name."""
    return _DECLARATION.search(before) is not None and _VARIABLE.fullmatch(value) is not None


def is_code_name(value: bytes, after: bytes) -> bool:
    """As in `Uint8Array`, `base64Secret` or `formData.password2`. `after` is what follows it."""
    name = _NAME.fullmatch(value) if len(value) < SAMPLE else None
    words = [word.lower() for word in _WORD.findall(value)] if name else []
    if name is None or _CODE_WORDS.isdisjoint(words):
        return False
    if b"." in value or _CALL.match(after):
        return True
    if name["number"]:
        # People end their passwords so too.
        return len(words) > 1 and value[:1].islower() and _MORE_CODE.match(after) is not None
    is_typical = words[-1] in _TYPE_WORDS or (words[-1] in _CODE_WORDS and not value.isalpha())
    return (len(words) > 1 and is_typical) or _MORE_CODE.match(after) is not None
