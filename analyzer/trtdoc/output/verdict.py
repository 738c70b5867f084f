"""`confirm`'s verdict, as text."""

import textwrap
from collections.abc import Iterator
from itertools import groupby

from trtdoc.builds.commands import quote
from trtdoc.confirm.outputs import sentences
from trtdoc.confirm.outputs.report import OutputsReport, Unbuilt
from trtdoc.confirm.verdict import Attempt, Fix, Furthest, Program, Verdict
from trtdoc.output.safe import printable
from trtdoc.output.screen import abridged
from trtdoc.trials.concessions import in_brief
from trtdoc.trials.evidence import Check

_WIDTH = 80
_NODES_SHOWN = 8
_FIRST = "  First consider these, which only you can do, and which may give up less:"
_PROOFS = {
    "built": "built: TensorRT built the engine",
    "ran": "ran: the engine built and ran",
    "matched": "matched: the engine ran, and its outputs match ONNX Runtime's",
}


def _item(label: str, text: str) -> str:
    """Long text is cut short, unless it ends in options to paste."""
    short = printable(text)
    if " --profile " not in short:
        short = textwrap.shorten(short, 600, placeholder=" …") or short[:600]
    lead = f"  {label:<7}"
    indent = " " * len(lead)
    return textwrap.fill(
        short, _WIDTH, initial_indent=lead, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def verdict_text(verdict: Verdict) -> str:
    advice = [_item("try", one) for one in verdict.advice]
    blocks = [
        list(_headline(verdict)),
        [_FIRST, *advice] if verdict.fix and advice else [],
        [_item(*pair) for pair in sentences.findings(verdict.outputs)] if verdict.outputs else [],
        list(_attempts(verdict)),
        [_item("remedy", f"{one.summary}: {one.result}") for one in verdict.remedies],
        list(_fix(verdict.fix, verdict.proof or "built")) if verdict.fix else [],
        list(_unbuilt(verdict.outputs.unbuilt)) if verdict.outputs and verdict.outputs.unbuilt else [],
        *(_program(verdict.fix.program) if verdict.fix and verdict.fix.program else []),
        [
            *([_item("why", verdict.reason)] if verdict.reason else []),
            *(_obstacle(verdict.furthest) if verdict.furthest else []),
            *(
                [_item("nodes", _at_fault(verdict.culprits))]
                if verdict.culprits and not (verdict.fix or verdict.outputs)
                else []
            ),
            *([] if verdict.fix else advice),
            *(_item("note", note) for note in verdict.notes),
        ],
        [line for one in verdict.follow_ups for line in (_item("next", one.summary), f"         {quote(one.command)}")],
        list(_files(verdict)),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def attempt_line(number: int, attempt: Attempt) -> str:
    """For a log that is read while the run goes on."""
    return printable(f"attempt {number}: {_steps(attempt)} → {attempt.result} ({attempt.seconds:.1f} s)")


def _headline(verdict: Verdict) -> Iterator[str]:
    context = [verdict.model, verdict.tensorrt and f"TensorRT {verdict.tensorrt}", verdict.gpu]
    word, where = verdict.verdict.upper().replace("-", " "), " · ".join(filter(None, context))
    if verdict.fix and (caveats := list(_caveats(verdict.fix, verdict.proof, verdict.outputs))):
        yield textwrap.fill(printable(f"{word}, but {'; '.join(caveats)}"), _WIDTH, subsequent_indent="  ")
        word = ""
    yield printable(f"{word}  {where}").rstrip()


def _caveats(fix: Fix, proof: str | None, outputs: OutputsReport | None) -> Iterator[str]:
    """What someone who reads no further than the headline must know."""
    if fix.concessions:
        yield f"gives up {', '.join(in_brief(fix.concessions))}"
    checks = [one for one in (fix.model_check, fix.engine_check) if one]
    if moved := [one.relative_l2 for one in checks if one.relative_l2 > one.tolerance]:
        yield f"its outputs differ by {max(moved):.1%} and are not proved right"
    elif not checks and proof != "matched" and not fix.program and any("rewrite" in one.action for one in fix.steps):
        yield "the changed model's outputs were not compared"
    elif outputs and proof != "matched":
        simulated = fix.model_check and fix.model_check.simulated
        yield (
            "its outputs were checked in simulated FP16, and not on a GPU"
            if simulated
            else "its outputs were not checked"
        )
    if outputs and outputs.tool_disagrees:
        yield "Polygraphy's own comparison still fails at its tolerance"


def _steps(attempt: Attempt) -> str:
    return " + ".join(step.summary.partition(":")[0] for step in attempt.steps) or "Unchanged"


def _attempts(verdict: Verdict) -> Iterator[str]:
    """A run of cuts takes one item: the report has each."""
    for is_cut, run in groupby(enumerate(verdict.attempts), key=lambda pair: _is_cut(pair[1])):
        numbered = list(run)
        if is_cut and len(numbered) > 1:
            seconds = sum(attempt.seconds for _, attempt in numbered)
            yield _item(f"{numbered[0][0]}-{numbered[-1][0]}", "Shrink the model")
            yield _item("", f"→ {len(numbered)} smaller models were built ({seconds:.1f} s)")
            continue
        for number, attempt in numbered:
            yield _item(str(number), _steps(attempt))
            yield _item("", f"→ {attempt.result} ({attempt.seconds:.1f} s)")


def _is_cut(attempt: Attempt) -> bool:
    return attempt.partial and attempt.steps[-1].kind == "shrink"


def _unbuilt(unbuilt: Unbuilt) -> Iterator[str]:
    yield _item("try", "On a TensorRT that takes the FP16 flag, as layer precisions. This was not built:")
    yield from (f"         {printable(line)}" for line in sentences.to_paste(unbuilt))


def _obstacle(furthest: Furthest) -> Iterator[str]:
    if furthest.error:
        yield _item("error", abridged(" ".join(furthest.error.split()), 400))
    if furthest.cause:
        yield _item("cause", furthest.cause)


def _at_fault(nodes: list[str]) -> str:
    more = f", and {len(nodes) - _NODES_SHOWN} more in the report" * (len(nodes) > _NODES_SHOWN)
    return f"At fault in the original model: {', '.join(nodes[:_NODES_SHOWN])}{more}"


def _fix(fix: Fix, proof: str) -> Iterator[str]:
    for step in fix.steps:
        yield _item("fix", step.summary)
        if step.cost:
            yield _item("cost", step.cost)
    yield _item("proof", _PROOFS[proof])
    for what, check in (("The changed model", fix.model_check), ("The engine", fix.engine_check)):
        if check:
            yield _item("", _compared(what, check))
    if local := fix.local_check:
        values = f"{local.values} value{'s' * (local.values > 1)}"
        yield _item("", f"Where it was rewritten, at {values} in the graph: worst error {local.worst:.2g}.")


def _program(program: Program) -> Iterator[list[str]]:
    for change in program.changes:
        marked = [*(f"- {line}" for line in change.replaces), *(f"+ {line}" for line in change.python)]
        yield [
            _item("edit", f"{change.file}:{change.line}: {change.summary}"),
            *(f"       {printable(one)}" for one in marked),
        ]
    outcome = "passes" if program.passed else f"still fails: {program.log}"
    ran = f"With the fix applied at those calls, the program {outcome}. Its source was not changed."
    yield [_item("ran", ran if program.ran else "The program was not run again, so it is not known to pass.")]


def _compared(what: str, check: Check) -> str:
    count = len(check.shapes)
    if check.simulated:
        what = "The model, simulated in FP16 arithmetic,"
    largest = "" if check.max_abs is None else f", largest error {check.max_abs:.2g}"
    return (
        f"{what} against the {check.reference} model, on {count} set{'s' * (count > 1)} of inputs: "
        f"relative L2 {check.relative_l2:.2g} (tolerance {check.tolerance:g}){largest}."
    )


def _files(verdict: Verdict) -> Iterator[str]:
    if fix := verdict.fix:
        if fix.command or fix.script:
            yield f"Repeat:  {quote(fix.command or [fix.python or 'python', fix.script or ''])}"
        if fix.engine:
            yield f"Engine:  {printable(fix.engine)}"
    elif furthest := verdict.furthest:
        if furthest.model and furthest.model != verdict.model:
            yield f"Model:   {printable(furthest.model)}, as far as it got"
        if furthest.script:
            yield f"Script:  {printable(furthest.script)}"
        yield f"More:    {quote(['trtdoc', 'explain', furthest.log])}"
    elif verdict.attempts:
        yield f"More:    {quote(['trtdoc', 'explain', verdict.attempts[0].log])}"
    if verdict.report:
        yield f"Report:  {printable(verdict.report)}"
