"""Follows each build through the calls that make it, writes it to the journal, and applies a fix that is ordered.

A method that watches a call is a generator: it runs up to its `yield` before the call, and the rest after.
TensorRT's objects are known by their ids, so that none lives longer for being recorded.
"""

from __future__ import annotations

import os
import signal
import sys
import threading
import weakref
from collections.abc import Iterator
from typing import Any

from . import frames, reading
from .journal import Journal
from .safety import harmless

_LETTERS = {"INTERNAL_ERROR": "F", "ERROR": "E", "WARNING": "W", "INFO": "I", "VERBOSE": "V"}
_ENVIRONMENT = ("LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONHOME", "PYTHONPATH", "CUDA_VISIBLE_DEVICES")
"""What a script may have set for the interpreter, and another build would need."""


class Call:
    """A call on its way to TensorRT. `args` starts with the object whose method it is."""

    def __init__(self, name: str, function: Any, args: list[Any], keywords: dict[str, Any]) -> None:
        self.name, self.function, self.args, self.keywords = name, function, args, keywords
        self.result: Any = None
        self.error: BaseException | None = None

    def argument(self, index: int, name: str) -> Any:
        return self.args[index] if index < len(self.args) else self.keywords.get(name)

    def give(self, *args: Any) -> None:
        self.args, self.keywords = [self.args[0], *args], {}


class _Build:
    def __init__(self, key: str, fix: dict[str, Any]) -> None:
        self.key, self.fix = key, fix
        self.facts: dict[str, Any] = {}
        self.ended = False
        self.outline: list[Any] | None = None
        self.parsers_precisions: dict[str, str] = {}


class Recorder:
    def __init__(self, trt: Any, journal: Journal) -> None:
        self._trt, self.journal = trt, journal
        self._verbose = tuple(journal.orders.get("verbose", ()))
        self._keeps_models = bool(journal.orders.get("keep_models"))
        self._latest: _Build | None = None
        self._thread = threading.local()
        self._networks: dict[int, _Build] = {}
        self._parsers: dict[int, weakref.ref[Any]] = {}
        self._configs: dict[int, dict[str, Any]] = {}
        self._profiles: dict[int, dict[str, Any]] = {}

    def message(self, severity: str, text: str) -> None:
        if severity != "VERBOSE" or any(opening in text for opening in self._verbose):
            build = self._current
            key = build.key if build and not build.ended else ""
            facts = {} if key else {"tensorrt": self._trt.__version__}
            self.journal.write(key, message=f"[TRT] [{_LETTERS[severity]}] {text}", facts=facts)

    @property
    def _current(self) -> _Build | None:
        """This thread's build. TensorRT also logs from threads of its own."""
        return getattr(self._thread, "build", self._latest)

    def _turn_to(self, build: _Build) -> _Build:
        self._latest = self._thread.build = build
        return build

    def _begin(self) -> _Build:
        key = self.journal.new_key(frames.stack())
        build = self._turn_to(_Build(key, self.journal.orders.get("fixes", {}).get(key, {})))
        self._note(build, module=self._trt.__name__, tensorrt=self._trt.__version__, python=sys.executable)
        self._note(build, argv=sys.argv, environment={name: os.environ.get(name) for name in _ENVIRONMENT})
        return build

    def _under_way(self) -> _Build:
        build = getattr(self._thread, "build", None)
        return build if build and not build.ended else self._begin()

    def _note(self, build: _Build, **facts: Any) -> None:
        build.facts.update(facts)
        self.journal.write(build.key, facts=facts)

    def _site(self, **objects: Any) -> dict[str, Any]:
        return frames.site({"trt": self._trt, **objects}, self._keeps_models)

    def _note_call(self, build: _Build, name: str, **objects: Any) -> None:
        with harmless():
            self._note(build, calls={**build.facts.get("calls", {}), name: self._site(**objects)})

    def create_network(self, call: Call) -> Iterator[None]:
        build = self._under_way()
        if "network_flags" in build.facts:
            build = self._begin()
        kinds = self._trt.NetworkDefinitionCreationFlag
        if "network_flags" in build.fix:
            call.give(sum(1 << int(getattr(kinds, name)) for name in build.fix["network_flags"]))
        self._note(build, network_flags=reading.set_bits(kinds, int(call.argument(1, "flags") or 0)))
        self._note_call(build, "network", builder=call.args[0])
        yield
        self._networks[id(call.result)] = build

    def create_parser(self, call: Call) -> Iterator[None]:
        network = call.argument(1, "network")
        yield
        self._parsers[id(call.args[0])] = weakref.ref(network)

    def parse(self, call: Call) -> Iterator[None]:
        parser = call.args[0]
        network = self._parsers[id(parser)]()
        build = self._turn_to(self._networks[id(network)])
        self._note_call(build, "parse", parser=parser)
        self._note(build, result="parsing")
        if call.name != "parse_model_proto":
            with harmless():
                self._note_model(build, call)
        yield
        if call.error is None and call.result:
            self._note(build, result=None)
            self._note(build, inputs=reading.inputs(network))
            build.outline, build.parsers_precisions = reading.outline(network), reading.layer_precisions(network)
        elif isinstance(call.error, Exception):
            self._note(build, result=None)
        elif call.error is None:
            self._note(build, result="not-parsed")
            for index in range(parser.num_errors):
                self.journal.write(build.key, parser_error=str(parser.get_error(index)))

    def _note_model(self, build: _Build, call: Call) -> None:
        given = call.argument(1, "model")
        if call.name == "parse_from_file":
            data, path = None, os.path.abspath(given)
            size = os.path.getsize(path) if os.path.isfile(path) else None
        else:
            data = bytes(given)
            named = call.argument(2, "path")
            path, size = os.path.abspath(named) if named else frames.source_of(data), len(data)
        self._note(build, model=path, model_size=size, from_bytes=data is not None)
        if self._keeps_models and size is not None:
            self._note(build, model_copy=self.journal.keep_model(build.key, data, path))
        if "model" in build.fix and size == build.fix["model_size"]:
            call.function = lambda parser, fixed: _unwrapped(type(parser).parse_from_file)(parser, fixed)
            call.give(build.fix["model"])

    def create_config(self, call: Call) -> Iterator[None]:
        yield
        defaults = reading.options(self._trt, call.result)
        self._configs[id(call.result)] = {"defaults": defaults, "pools": {}, "preview": {}, "profiles": []}

    def set_pool(self, call: Call) -> Iterator[None]:
        yield
        if call.error is None:
            self._configs[id(call.args[0])]["pools"][call.argument(1, "pool").name] = int(call.argument(2, "pool_size"))

    def set_preview(self, call: Call) -> Iterator[None]:
        yield
        self._configs[id(call.args[0])]["preview"][call.argument(1, "feature").name] = bool(call.argument(2, "enable"))

    def ask_for_fp16(self, name: str) -> None:
        """The program has used a name that this release lacks, and that `fp16.py` stands in for."""
        self._note_call(self._under_way(), name)

    def create_profile(self, call: Call) -> Iterator[None]:
        yield
        self._profiles[id(call.result)] = {}

    def set_shape(self, call: Call) -> Iterator[None]:
        build, profile = self._under_way(), call.args[0]
        given = self._profiles[id(profile)]
        name = call.argument(1, "input")
        shapes = [[int(size) for size in call.argument(*place)] for place in enumerate(("min", "opt", "max"), 2)]
        given[name] = {"shapes": shapes, "values": call.name == "set_shape_input", "call": self._site(profile=profile)}
        if "profile" in build.fix and build.facts.setdefault("fixed_profile", id(profile)) == id(profile):
            call.function = lambda *_, **__: self._set_profile(profile, build.fix)
        if not build.facts.get("added"):
            self._note(build, profiles=[given])
        yield
        if isinstance(call.error, Exception):
            self._note(build, raised=True)
            self.journal.write(build.key, message=f"{type(call.error).__name__}: {call.error}")

    def _set_profile(self, profile: Any, fix: dict[str, Any]) -> None:
        for name, shapes in fix["profile"].items():
            method = "set_shape_input" if name in fix["shape_inputs"] else "set_shape"
            _unwrapped(getattr(type(profile), method))(profile, name, *shapes)

    def add_profile(self, call: Call) -> Iterator[None]:
        build = self._under_way()
        profiles = self._configs[id(call.args[0])]["profiles"]
        profiles.append(self._profiles[id(call.argument(1, "profile"))])
        if len(profiles) == 1:
            self._note_call(build, "profile", config=call.args[0])
        self._note(build, profiles=profiles, added=True)
        if build.fix.get("profile") == {}:
            call.function = lambda *_, **__: 0
        yield

    def build(self, call: Call) -> Iterator[None]:
        builder, network, config = call.args[0], call.argument(1, "network"), call.argument(2, "config")
        build = self._networks[id(network)] = self._build_of(network)
        self._note_call(build, "build", builder=builder, network=network, config=config)
        refused = build.facts.get("result") == "not-parsed"
        self._note(build, result="not-parsed" if refused else "building")
        with harmless():  # whatever happens here, the result must still be recorded
            names = {"trt": self._trt, "builder": builder, "network": network, "config": config}
            exec("\n".join(build.fix.get("python", ())), names)
            self._note_settings(build, network, config)
        yield
        if call.error is None and not refused:
            self._note(build, result="no-engine" if call.result is None or call.result is False else "built")
        elif isinstance(call.error, Exception) and not refused:
            self._note(build, result=None)
        build.ended = True
        if self.journal.orders.get("stop_after") == build.key:
            self._stop(build, call)

    def _stop(self, build: _Build, call: Call) -> None:
        """End an attempt, which trtdoc runs in a session of its own.

        The whole group goes: a pool would wait for ever for its lost worker, and a script would go on to its next step.
        """
        if call.name == "build_serialized_network" and call.result is not None:
            with open(self.journal.orders["engine"], "wb") as file:
                file.write(call.result)
        self._note(build, stopped=True)
        if hasattr(os, "killpg"):
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    def load_engine(self, call: Call) -> Iterator[None]:
        yield
        data = call.argument(1, "serialized_engine")
        if call.result is None and isinstance(data, (bytes, bytearray)):
            self.journal.write("", facts={"refused_engine": frames.source_of(data)})

    def _build_of(self, network: Any) -> _Build:
        """A network that is built again, perhaps with other settings, is another build of the same model."""
        earlier = self._networks.get(id(network))
        if earlier is not None and not earlier.ended:
            return self._turn_to(earlier)
        current = self._under_way()
        build = self._begin() if "network_flags" in current.facts else current
        if earlier is not None:
            build.outline, build.parsers_precisions = earlier.outline, earlier.parsers_precisions
            self._note(
                build,
                **{name: value for name, value in earlier.facts.items() if name not in ("result", "fixed_profile")},
            )
        return build

    def _note_settings(self, build: _Build, network: Any, config: Any) -> None:
        asked = self._configs.get(id(config), {"defaults": {}})
        options = reading.options(self._trt, config)
        precisions = reading.layer_precisions(network).items() - build.parsers_precisions.items()
        self._note(
            build,
            flags=reading.set_bits(self._trt.BuilderFlag, config.flags) + ["FP16"] * ("fp16" in build.facts["calls"]),
            options={name: value for name, value in options.items() if value != asked["defaults"].get(name)},
            pools=asked.get("pools", {}),
            preview=asked.get("preview", {}),
            profiles=asked.get("profiles") or build.facts.get("profiles", []),
            added=bool(asked.get("profiles")),
            inputs=reading.inputs(network),
            layer_precisions=dict(sorted(precisions)),
            edited=build.outline is not None and build.outline != reading.outline(network),
        )


def _unwrapped(method: Any) -> Any:
    return getattr(method, "__wrapped__", method)
