"""What stays the same in a message from one model to the next, and in a path from one night to the next."""

import re

from trtdoc.diagnosis.report import Finding

_NAME_FIELDS = ("node", "layer", "tensor", "name", "input")
_LONGEST = 2000
_BRACKETED_NAME = re.compile(
    r"\{?ForeignNode\[.*?(?:\]\}|\](?=[\s.,)]|$)|$)|\(Unnamed \w+\* \d+\)(?: \[\w+\])?\S*"
    r"|\[[A-Z_]+\]-\[[^\]]*\]-\[[^\]]*\]\S*"  # Torch-TensorRT's name of a layer
)
_POINTWISE = re.compile(r"PWN\([^()]*\)")
"""The innermost of the layers that TensorRT fused into one."""
_HEXADECIMAL = re.compile(r"\b(?:0x[\da-fA-F]+|[\da-f]{8,})\b")
_FUSED_NAMES = re.compile(r"(?<!\S)\S+(?: (?:\+|\|\|) \S+)+")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(?!\s)(.*?)\1(?!\w)""")
_CODE = re.compile(
    r"""(?:(?<=condition: )|(?<=Assertion failed: )).+?(?=\. |\.?$| && ")|\b\w+\(\)|\b\w+(?:Error|Exception)\b"""
    r"|(?:attribute|module named|keyword argument|import name) '[\w.]+'"
)
"""Pieces of a program, whose names are not the model's."""
_PROSE = re.compile(r"[A-Za-z]+ \w+ \w")
_AMOUNT = re.compile(r"(?i)(?<![\w.])\d[\d.,]* ?(?:[kmgt]i?b|bytes?|ms|s|sec(?:ond)?s?)\b")
_LEADING_NAME = re.compile(r"^[a-z]+: ")
_NAMED = re.compile(
    r"(?i)\b(node|layer|tensor|input|output|binding|network|model|weights|initializer|name):? (?=(\w+))"
)
_ORDINARY = frozenset(
    "a an the and or but of in on at to for from with without by as if is are was were has have had does do did can "  # noqa: SIM905
    "cannot could must may should will would not no that which when while because fails exceeds needs requires lacks "
    "uses contains expects missing unknown invalid node layer tensor input output binding weights name names number "
    "count index size sizes rank shape shapes type types format formats dimension dimensions dims volume data value "
    "values range scale precision file path buffer memory address profile error validation creation".split()
)
_TELLING = re.compile(
    r"[A-Z]+(?:_[A-Z]+)+|(?i:k?(?:u?int|b?float|fp|bf|tf)\d{1,2})|(?:aten|prim)::\w+|lib[A-Za-z_]+(?=[\d.]*\.so)"
)
"""Words that look like names, and tell one error from another: constants, types, operators and libraries."""
_TOKEN = re.compile(r"""[=!<>]=|(?<= )[<>](?= )|[^\s,;=()\[\]{}<>"'`]+""")
_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d([-_./]?)[01]\d\1[0-3]\d|[0-3]\d([-_.])[0-3]\d\2(?:19|20)\d\d)"
    r"(?:[-_T ]?[0-2]\d[-_:.]?[0-5]\d(?:[-_:.]?[0-5]\d)?Z?)?(?!\d)"
)


def undated(path: str) -> str:
    return _DATE.sub("<date>", path)


def wording_of(finding: Finding) -> str:
    """The words of a message without its names, paths and numbers. Like errors have the same."""
    if assertion := finding.fields.get("assertion"):
        return _without_numbers(str(assertion)[:_LONGEST])
    text = finding.said[:_LONGEST]
    code = [_without_numbers(piece) for piece in _CODE.findall(text) if not _PROSE.search(piece)]
    return " ".join([*_words(_without_names(text, finding)), *code]) or _without_numbers(text)


def _without_numbers(text: str) -> str:
    return " ".join(re.sub(r"\d+", "0", _HEXADECIMAL.sub("0", text)).split())


def _without_names(text: str, finding: Finding) -> str:
    text = _BRACKETED_NAME.sub("*", _HEXADECIMAL.sub("0", text))
    while _POINTWISE.search(text):
        text = _POINTWISE.sub("*", text)
    text = _QUOTED.sub(lambda quoted: quoted[2] if _is_a_sentence(quoted[2]) else "*", text)
    for name in (str(finding.fields[field]) for field in _NAME_FIELDS if finding.fields.get(field)):
        if name.lower() not in _ORDINARY:
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "*", text)
    text = _LEADING_NAME.sub("", _AMOUNT.sub("*", _FUSED_NAMES.sub("*", text)))
    for found in reversed([*_NAMED.finditer(text)]):
        if _is_a_name(found[2], after=found[1].lower()):
            text = f"{text[: found.start(2)]}0{text[found.end(2) :]}"
    return text


def _is_a_sentence(text: str) -> bool:
    return text.count(" ") >= 2 and "/" not in text and "\\" not in text


def _is_a_name(word: str, after: str) -> bool:
    if word in ("input", "output"):  # the commonest names of tensors
        return after in ("tensor", "binding", "name", "input", "output")
    is_a_verb = word.endswith("ed") and not word.endswith(("embed", "pred"))
    return "_" in word or not (word.lower() in _ORDINARY or is_a_verb or _TELLING.fullmatch(word))


def _words(text: str) -> list[str]:
    words = []
    for token in (token.strip(".:!?*") if token[0] != "!" else token for token in _TOKEN.findall(text)):
        telling = _TELLING.match(token.rpartition("/")[2])
        if telling and (telling[0] == token or telling[0].startswith("lib")):
            words.append(telling[0])
        elif re.fullmatch(r"[^\W\d_]+(?:(?:-|::)[^\W\d_]+)*|[=!<>]=?", token):
            words.append(token.lower())
    return words
