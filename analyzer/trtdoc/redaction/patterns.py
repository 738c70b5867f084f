"""The forms in which private things stand in a log. Where a pattern has a group `it`, only that is private."""

import re

_LETTER = r"[\w~+%@…]"
_PART = rf"{_LETTER}(?:[.\-]{{0,2}}{_LETTER})*"
TOKEN = re.compile(
    rf"(?:(?<!\w)[A-Za-z]:(?=[\\/])|(?<![\w.])\.{{1,2}}(?=[\\/]))?(?<![\\/])[\\/]*{_PART}(?:[\\/][\\/.\-]*{_PART})*"
)
"""A word, a name or a path, less the punctuation around it."""

NUMERIC = re.compile(
    r"(?i)[\d\W_]+|0x[\da-f]+|[-+]?\d[\d.]*(?:e[-+]?\d+|[kmgt]i?b?|b|[mu]?s|d|f|u|l+|st|nd|rd|th)|-?\d+(?:x-?\d+)+"
    r"|\d{4}-\d\d-\d\dT\d+|k?(?:u?int|b?float|fp|bf|tf|half|[fiu])\d\d?(?:_t)?|(?:sm|cu|cp|v|r)_?\d[\d.]*|(?:lt\.)?so[.\d]+"
)
"""Numbers, sizes, shapes, types and releases."""

URL = re.compile(r"""(?i)\b(?P<scheme>[a-z][a-z0-9+]{1,15}://)(?P<it>[^\s"'<>`]*[^\s"'<>`.,;:)\]])""")
VENDOR_URL = re.compile(
    r"https?://(?:(?:docs|developer|www|pypi)\.nvidia\.com|github\.com/(?:NVIDIA|onnx)(?=/)|onnxruntime\.ai)[\w/.#-]*"
)

_VALUE = r"""(?P<it>"[^"\n]*"|'[^'\n]*'|[^\s"'`]+)"""
_SECRET_KEY = (
    r"(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private|license|model)[-_ ]?key|credentials?)"
)
SECRET_OPTION = re.compile(rf"(?i)--[\w-]{{0,30}}(?:{_SECRET_KEY}|key)")
SECRETS = (
    re.compile(r"(?<![\w-])(?P<it>(?:(?:sk|nvapi|glpat|xox[a-z])-|(?:gh[a-z]|hf)_|A[KS]IA)[\w-]{16,})"),
    re.compile(rf"(?:\bBearer|(?i:authorization: *(?:basic|token))) +{_VALUE}"),
    re.compile(
        rf"""(?i)(?:{_SECRET_KEY}["']? ?[=:] ?(?![\d\[][\dx,\]]*(?:\s|,|$))|--[\w-]{{0,30}}{_SECRET_KEY} ){_VALUE}"""
    ),
)
ENVIRONMENT = re.compile(rf"(?<![\w-])(?:[A-Z][A-Z0-9_]{{2,}}|\w{{2,5}}_proxy)=(?!=){_VALUE}")
WEIGHTS = re.compile(r"[{\[](?P<it>(?:-?\d+\.\d+(?:e[-+]?\d+)?,? +){2}[-+\d.e, ]*)")
"""The compiler prints a constant's first values."""

LOGIN = re.compile(r"(?<![\w.+-])(?P<user>[\w.+-]+)@(?!GLIBC|CXXABI)(?P<host>\w[\w-]*(?:\.\w[\w-]*)*)")
PROMPT_FOLDER = re.compile(r"@[\w.-]+[ :](?P<it>\w[\w.-]*)(?=\]?[$#]| %)")
HOME = re.compile(r"(?i)[\\/](?:home|users|media|scratch)[\\/]+(?P<it>[^\\/\s:\"']+)")
USER = re.compile(r"""(?i)\b(?:user(?:name)?|login|owner|author)["']? ?[=:] ?["']?(?P<it>[\w.-]*\w)""")
HOSTS = (
    re.compile(r"""(?i)\bhost(?:name)?["']? ?[=:] ?["']?(?P<it>[a-z][\w.-]*\w)"""),
    re.compile(
        r"(?i)(?<![\w./-])(?P<it>(?:[\w-]+\.)+(?:com|net|org|io|edu|cn|de|corp|internal|local|lan))(?![\w-]|\.\w)"
    ),
)
IPV4 = re.compile(r"(?<![\w.-])(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)(?![\w-]|\.\d)")
BEFORE_RELEASE = re.compile(
    r"(?i)(?:version|release|tensorrt|trt|cudnn|cublas|cuda|expecting|expected|got|==)\W*(?:\w+\W+)?$"
)
"""`10.3.0.26` is a release of TensorRT or an address. Only the words before it tell which."""
ADDRESSES = re.compile(
    r"(?i)(?<![\w:])(?:(?:[\da-f]{1,4}:){7}[\da-f]{1,4}|(?:[\da-f]{1,4}:){1,6}(?::[\da-f]{1,4}){1,6}"
    r"|[\da-f]{2}(?:[:-][\da-f]{2}){5}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?![\w:])"
)
"""IPv6, MAC and UUID."""

_FOLDER = r"""[^\s\\/:"'<>|,=]+"""
_SPACED = rf"(?<!\.onnx)(?<!\.exe)(?<!\.py)(?: (?!-){_FOLDER}){{0,4}}"
SPACED_PATHS = (
    re.compile(rf"""(?<!\w)(?:[A-Za-z]:|\\\\{_FOLDER})(?:[\\/]+{_FOLDER}{_SPACED}(?=[\\/]))+[\\/]+(?:{_PART})?"""),
    re.compile(rf"""(?<![\w./])~?(?:/{_FOLDER}{_SPACED}(?=/))+/{_PART}\.(?:onnx|engine|plan|trt|py|so)\b"""),
    re.compile(r"""(?<=["'])(?:[A-Za-z]:\\|~?/)[^"'\n]{1,400}(?=["'])"""),
)
"""A space belongs to a path if a folder's name goes on after it, or if the path is quoted."""

FILE_NAME = re.compile(
    r"(?i)(?P<stem>.+?)(?P<ending>(?:\.(?:onnx|engine|plan|trt|uff|pb|pt|pth|etlt|wts|safetensors|data|bin|cache|npy|npz"
    r"|json|jsonl|ya?ml|toml|cfg|txt|log|out|err|gz|zip|py|ipynb|sh|bat|exe|dll|so(?:\.\d+)*|cpp|cc|cu|hpp|h|jpg|png))+)"
)
RELEASED = re.compile(r"(?i)lib|nv|cu|tensorrt|python|trtexec")
SYSTEM_FOLDER = re.compile(r"/(?:usr|lib|lib64|opt|etc|dev|proc)/")
PACKAGE_FILE = re.compile(r"(?P<folder>.*)(?P<inside>[\\/](?:site|dist)-packages[\\/]+(?P<package>[^\\/]+).*)")
SOURCE_FILE = re.compile(r"\.(?:cpp|cc|cu|h|hpp)$")
SOURCE_LINE = re.compile(r"::~?\w|:[A-Za-z_]\w*:\d|:\d+(?![\d\]]|:\d)| \(\d+\)")
"""After a source file, as TensorRT gives a place in its own code. A compiler, on the user's code, adds a column."""

FOREIGN_NODE = re.compile(r"ForeignNode\[(?P<inside>[^{}\n]*?)(?:\]\}|\](?= |$)|$)")
JOINT = re.compile(r"\{?ForeignNode\[|\]\}|\.\.\.| \+ | \|\| |, |PWN\(")
UNNAMED_LAYER = re.compile(r"\(Unnamed Layer\* \d+\)(?: \[\w+\])?(?:_output)?")
_WORD = r"(?P<it>[^\W\d][\w-]*)(?![\w-])(?![\w./\\-]*[\w/\\(])"
NAME_PLACES = (
    re.compile(r"""(?<!\w)(["'`])(?P<it>[^"'`\s](?:[^"'`\n]{0,200}[^"'`\s])?)\1(?!\w)"""),
    re.compile(rf"(?i)\b(?:tensor|node|(?-i:I[A-Z]\w+)?layer|input|output|binding|weights?|initializer|named?|plugin|op|model|dimension"
               rf"|host|server|user|domain|namespace)s?(?: ?[:=] ?| )[\[(]?{_WORD}"),
    re.compile(rf"(?:^|(?<=Error \()|(?<=\] )){_WORD}(?=: | \[\w+\])"),
    re.compile(rf"(?<![\w./-]){_WORD}(?=[:=]\[?-?\d+[x,\]]| \[(?:min|dtype|shape)=| -> \()"),
)  # fmt: skip
"""Where even a plain word is a name: in quotes, after `tensor`, at the head of a message, and before a shape."""
JOINED = re.compile(r"(?<![\w./-])[^\W\d]\w*(?: (?:\+|\|\|) [^\W\d]\w*)+(?![\w/(-]|\.\w)")
"""The name of a fused layer."""
COMPOUND_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
NAME_LIKE = re.compile(r"[\d_./\\]|[^\x00-\x7f]")
CODE = re.compile(
    r"CHECK\w*\(.{0,400}?\) failed|Assertion .{0,400}?(?: failed| && \")|\bcondition: .{0,400}?(?:\. |$)"
    r"|(?<=\.cpp:)(?:\d+: )?\w+(?=:\d|\])"
)
"""TensorRT's own source, whose variables would pass for names."""
