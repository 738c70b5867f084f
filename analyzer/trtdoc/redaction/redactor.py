"""Replaces what is private in texts. One real word gets one neutral word, in every text that a redactor is given."""

import itertools
import re
from collections import Counter
from collections.abc import Callable

from trtdoc.redaction import patterns
from trtdoc.redaction.public import Public

# While a text is worked on, each finished piece is one character of this plane, which no pattern looks into.
_FIRST_MARK = 0xF0000
_MARK = re.compile("[\U000f0000-\U0010ffff]")
_SEPARATOR = re.compile(r"([\\/]+)")
_LONGEST_LINE = 10_000
_SHORTEST = 3
"""A shorter name is replaced where it stands as one, and not wherever its letters do."""


class Redactor:
    """Give it every text twice. It learns from the first reading what to look for in the second."""

    def __init__(self, public: Public) -> None:
        self._public = public
        self._aliases: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._known: dict[str, str] = {}
        """What is replaced wherever it stands, with its kind."""
        self._pieces: list[str] = []

    def hide(self, kind: str, real: str) -> None:
        """Have this replaced wherever it stands, unless it is an everyday word. A `path` keeps its file's ending."""
        is_everyday = real in self._public and (real.isalpha() or kind != "name" or not re.search("[a-z]_|/", real))
        if len(real) >= _SHORTEST and not is_everyday and not _MARK.search(real):
            self._known.setdefault(real, kind)

    def hide_unknown_words(self, text: str) -> None:
        """For a text in which any word that trtdoc does not know is a name."""
        for token in patterns.TOKEN.findall(patterns.URL.sub("", text)):
            if not patterns.NAME_LIKE.search(token):
                self.hide("name", token)

    def hide_everyday(self, name: str) -> None:
        """A name that is known to be one, though it is an everyday word or a short one."""
        self._known.setdefault(name, "name")

    def allow_code(self, code: str) -> None:
        """A piece of TensorRT's own source, whose variables stay."""
        self._public.add(" ".join(filter(_is_code, patterns.TOKEN.findall(code))))

    def hide_name(self, name: str) -> None:
        """A layer's name, which TensorRT may have joined from those of several nodes."""
        for part in patterns.JOINT.split(patterns.UNNAMED_LAYER.sub(" + ", name)):
            part = part.rstrip(")") if "(" not in part else part  # the end of `PWN(`
            if not all(word.isalpha() and word in self._public for word in part.split()):
                self.hide("path" if _is_path(part) else "name", part.strip())

    def text(self, text: str, *, names: bool = True) -> str:
        """Without `names`, a node's or tensor's name is replaced only if it was seen before."""
        return "\n".join(self._line(line, names) for line in _MARK.sub("", text).split("\n"))

    def _line(self, text: str, names: bool) -> str:
        self._pieces = []
        if len(text) > _LONGEST_LINE:  # its last word may be a part of a name that is known only whole
            text = text[:_LONGEST_LINE].rpartition(" ")[0] + " […]"
        text = patterns.URL.sub(self._url, text)
        for pattern in patterns.SECRETS:
            text = self._replace(pattern, text, "secret")
        text = patterns.ENVIRONMENT.sub(self._environment, text)
        text = self._replace(patterns.WEIGHTS, text, "values")
        text = self._people_and_machines(text)
        if names:
            self._learn_names(text)
        text = self._replace_known(text, lambda real: self._known[real] == "path" and _spans_tokens(real))
        for pattern in patterns.SPACED_PATHS:
            text = pattern.sub(lambda found: self._done(self._path(found[0])) if " " in found[0] else found[0], text)
        text = self._replace_known(text, _spans_tokens)
        text = patterns.UNNAMED_LAYER.sub(lambda found: self._done(found[0]), text)
        text = patterns.TOKEN.sub(lambda found: self._token(found, names), text)
        text = self._replace_known(text, lambda real: True)
        return self._finished(text)

    def command(self, words: list[str]) -> list[str]:
        for before, word in itertools.pairwise(["", *words]):
            value = word.partition("=")[2] if word.startswith("-") else word
            if patterns.SECRET_OPTION.fullmatch(before):
                self.hide("secret", word)
            elif " " in value and patterns.FILE_NAME.fullmatch(value):
                self.hide("path", value)
            elif not patterns.ENVIRONMENT.match(word):
                self.hide_unknown_words(value)
        return [self.text(word) for word in words]

    def _alias(self, kind: str, real: str) -> str:
        if real not in self._aliases:
            self._counts[kind] += 1
            self._aliases[real] = f"{kind}{self._counts[kind]}"
            self.hide(kind, real)
        return self._aliases[real]

    def _done(self, piece: str) -> str:
        self._pieces.append(self._finished(piece))
        return chr(_FIRST_MARK + len(self._pieces) - 1)

    def _finished(self, text: str) -> str:
        return _MARK.sub(lambda mark: self._pieces[ord(mark[0]) - _FIRST_MARK], text)

    def _hidden(self, kind: str, real: str) -> str:
        return self._done(self._path(real) if kind == "path" else self._alias(kind, real))

    def _replace(self, pattern: re.Pattern[str], text: str, kind: str) -> str:
        return pattern.sub(lambda found: _with(found, self._hidden(kind, found["it"].strip("\"'"))), text)

    def _replace_known(self, text: str, wanted: Callable[[str], bool]) -> str:
        for real in sorted((real for real in self._known if real in text and wanted(real)), key=len, reverse=True):
            whole = rf"(?<![^\W_]){re.escape(real)}(?![^\W_])"
            text = re.sub(whole, lambda found: self._hidden(self._known[found[0]], found[0]), text)
        return text

    def _url(self, found: re.Match[str]) -> str:
        if self._public.has_url(found[0]):
            return self._done(found[0])
        self.hide("host", re.split(r"[/:?]", found["it"].partition("/")[0].rpartition("@")[2])[0])
        return self._done(found["scheme"] + self._alias("url", found["it"]))

    def _environment(self, found: re.Match[str]) -> str:
        value = found["it"].strip("\"'")
        is_secret = re.search("KEY|PASS|PIN|_ID=", found[0].partition("=")[0] + "=")
        is_plain = value.lower() in ("true", "false", "on", "off", "lazy", "eager") or re.fullmatch(
            r"[\d,]{0,15}", value
        )
        is_path = re.match(r"[$/<]|[A-Z]:\\", value)
        if _MARK.fullmatch(value) or ((is_plain or is_path) and not is_secret):
            return self._done(found[0].partition("=")[0]) + "=" + found["it"]
        return self._done(_with(found, self._alias("secret", self._finished(value))))

    def _people_and_machines(self, text: str) -> str:
        def login(found: re.Match[str]) -> str:
            return self._done(f"{self._alias('user', found['user'])}@{self._alias('host', found['host'])}")

        def address(found: re.Match[str]) -> str:
            before = found.string[max(found.start() - 40, 0) : found.start()]
            is_release = int(found[0].partition(".")[0]) <= 13 and patterns.BEFORE_RELEASE.search(before)
            has_port = re.match(r":\d", found.string[found.end() :])
            return found[0] if is_release and not has_port else self._hidden("address", found[0])

        for found in patterns.HOME.finditer(text):
            self.hide("user", found["it"])
        text = self._replace(patterns.PROMPT_FOLDER, text, "folder")
        text = self._replace(patterns.USER, patterns.LOGIN.sub(login, text), "user")
        for pattern in patterns.HOSTS:
            text = pattern.sub(self._host, text)
        text = patterns.ADDRESSES.sub(lambda found: self._hidden("address", found[0]), text)
        return patterns.IPV4.sub(address, text)

    def _host(self, found: re.Match[str]) -> str:
        if found["it"] in self._public and "." in found["it"]:
            return found[0]
        self.hide("host", found["it"].partition(".")[0])
        return _with(found, self._hidden("host", found["it"]))

    def _learn_names(self, text: str) -> None:
        for found in patterns.CODE.finditer(text):
            self.allow_code(found[0])
        for found in patterns.FOREIGN_NODE.finditer(text):
            self.hide_name(found["inside"])
        for found in patterns.JOINED.finditer(text):
            self.hide_name(found[0])
        for pattern in patterns.NAME_PLACES:
            for found in pattern.finditer(text):
                tokens = patterns.TOKEN.findall(found["it"])
                unknown = [token for token in tokens if token not in self._public]
                if unknown and not any(map(_is_path, tokens)):
                    is_sentence = len(tokens) > 2 * len(unknown) + 1
                    for name in unknown if is_sentence else [found["it"]]:
                        self.hide("name", name)

    def _token(self, found: re.Match[str], names: bool) -> str:
        token = found[0]
        if "…" in token:
            return self._shortened(token)
        if token in self._known:
            return self._hidden(self._known[token], token)
        is_option = found.string[max(found.start() - 2, 0) : found.start()] == "--"
        if token in self._public or is_option or token.startswith("/_src/"):
            return self._done(token) if patterns.NAME_LIKE.search(token) else token
        is_source = patterns.SOURCE_FILE.search(token) and patterns.SOURCE_LINE.match(found.string, found.end())
        if is_source and not patterns.HOME.search(token):
            *folder, file = _SEPARATOR.split(token)
            return self._done(self._folder("".join(folder)) + file)
        if _is_path(token):
            return self._hidden("path", token) if names or not self._is_new_file(token) else token
        is_phrase = re.fullmatch(r"[A-Za-z]+(?:/[A-Za-z]+){1,2}", token) and all(
            word in self._public for word in token.split("/")
        )
        is_name = self._is_like_a_name(token) if names else re.match(r"/.+/", token)
        return self._hidden("name", token) if is_name and not is_phrase else token

    def _is_like_a_name(self, token: str) -> bool:
        return bool(patterns.NAME_LIKE.search(token)) or not self._public.has_parts(token)

    def _is_new_file(self, token: str) -> bool:
        """A file that a remedy writes, under a name that is not made from one of the user's."""
        named = patterns.FILE_NAME.fullmatch(token)
        return bool(named and not _SEPARATOR.search(token) and named["stem"] not in self._aliases)

    def _shortened(self, token: str) -> str:
        """A long name of which a report shows the two ends."""
        start, _, end = token.partition("…")
        whole = next((real for real in self._known if real.startswith(start) and real.endswith(end)), token)
        return self._hidden(self._known.get(whole, "name"), whole) if start or end else token

    def _path(self, path: str) -> str:
        """`/folder1/file1.onnx`. The file of a public library or package keeps its name."""
        if (found := patterns.PACKAGE_FILE.fullmatch(path)) and self._public.has_file(found["package"]):
            return self._folder(found["folder"]) + found["inside"]
        *folder, file = _SEPARATOR.split(path)
        named = patterns.FILE_NAME.fullmatch(file)
        is_system = patterns.SYSTEM_FOLDER.match(path) or patterns.RELEASED.match(file)
        if self._public.has_file(file) and (named or is_system):
            return self._folder("".join(folder)) + file
        if named is None:
            return self._folder(path)
        return self._folder("".join(folder)) + self._alias("file", named["stem"]) + named["ending"]

    def _folder(self, folder: str) -> str:
        """With the separators at its ends, and its drive."""
        found = re.fullmatch(r"(?s)((?:[A-Za-z]:)?[.~\\/]*)(.*?)([\\/]*)", folder)
        assert found is not None
        start, middle, end = found.groups()
        parts = _SEPARATOR.split(middle)[::2]
        if not middle or (patterns.SYSTEM_FOLDER.match(folder + "/") and all(map(self._public.has_file, parts))):
            return folder
        for part in parts:
            if not self._public.has_file(part):
                self.hide("name", part)
        return start + self._alias("folder", middle) + end


def _with(found: re.Match[str], neutral: str) -> str:
    """The match, with this in place of its group `it`."""
    return found.string[found.start() : found.start("it")] + neutral + found.string[found.end("it") : found.end()]


def _spans_tokens(real: str) -> bool:
    return not patterns.TOKEN.fullmatch(real.strip("./\\-"))


def _is_path(token: str) -> bool:
    """Else it is a name, such as `/encoder/Conv_3`."""
    rooted = (
        r"[A-Za-z]:|\\\\|[.~]+[\\/]|/(?:home|Users|root|usr|lib|opt|mnt|media|tmp|var|srv|etc|work|data|scratch)\w*/"
    )
    return bool(re.match(rooted, token) or patterns.FILE_NAME.fullmatch(token))


def _is_code(token: str) -> bool:
    return (
        bool(re.fullmatch(r"[A-Za-z_][\w.-]*", token))
        and not re.search(r"[_.]\d+(?:$|[_.])", token)
        and not _is_path(token)
    )
