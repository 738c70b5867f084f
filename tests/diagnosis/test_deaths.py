"""A build that started and whose process died has failed; the end of some other step or service is not its failure."""

import pytest

from support import NO_IMPLEMENTATION, STAMP, lead, report_of

RUNNING = "&&&& RUNNING TensorRT.trtexec [TensorRT v8502] # trtexec --onnx=m.onnx\n"
PASSED = RUNNING.replace("RUNNING", "PASSED")
AT_WORK = f"{STAMP} [TRT] [I] Local timing cache in use. Profiling results in this builder pass will not be stored.\n"
GENERATED = f"{STAMP} [TRT] [I] Engine generation completed in 1.5 seconds.\n"
DEATHS = {
    "killed": [
        "##[error]Process completed with exit code 137.",
        "ERROR: Job failed: exit code 137",
        "ERROR: script returned exit code 137",
        "##[error]Bash exited with code '137'.",
        'ERROR: failed to solve: process "/bin/sh -c ./build.sh" did not complete successfully: exit code: 137',
        "The command '/bin/sh -c ./build.sh' returned a non-zero code: 137",
        "builder-1 exited with code 137",
        "command terminated with exit code 137",
        "      Reason:       OOMKilled",
        "      Exit Code:    137",
        "slurmstepd: error: Detected 1 oom_kill event in StepId=4.0. Some of the step tasks have been OOM Killed.",
        "srun: error: n1: task 0: Out Of Memory",
        "srun: error: n1: tasks 0-3: Killed",
        "mpirun noticed that process rank 0 with PID 7 on node n1 exited on signal 9 (Killed).",
        "build.service: Main process exited, code=killed, status=9/KILL",
        "[ 812.4] Out of memory: Killed process 7 (trtexec) total-vm:9kB",
        "make: *** [Makefile:2: m.engine] Error 137",
        "Command terminated by signal 9",
        'The command "./build.sh" exited with 137.',
        "=>> PBS: job killed: vmem 92954931200 exceeded limit 86973087744",
        "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.",
        "executor failed running [/bin/sh -c ./build.sh]: exit code: 137",
        '    "ExitCode": 137,',
        "slurmstepd: error: Exceeded job memory limit",
        "E0611 02:50:04.9 7 torch/distributed/elastic/multiprocessing/api.py:914] failed (exitcode: -9) local_rank: 0",
    ],
    "segmentation-fault": [
        "fish: Job 1, 'trtexec --onnx=m.onnx' terminated by signal SIGSEGV (Address boundary error)",
        "srun: error: n1: task 0: Segmentation fault (core dumped)",
        "Process finished with exit code -1073741819 (0xC0000005)",
        "Error: Process completed with exit code 139.",
        "Fatal Python error: Segmentation fault",
        "[ERROR] [detector-1]: process has died [pid 7, exit code -11, cmd 'detector'].",
    ],
    "job-time-limit": [
        "slurmstepd: error: *** STEP 4.0 ON n1 CANCELLED AT 2026-12-25T03:00:00 DUE TO TIME LIMIT ***",
        "##[error]The job running on runner gpu has exceeded the maximum execution time of 30 minutes.",
        "ERROR: Job failed: execution took longer than 1h0m0s seconds",
        "    Reason:  DeadlineExceeded",
        "subprocess.TimeoutExpired: Command '['trtexec', '--onnx=m.onnx']' timed out after 600 seconds",
        "##[error]The job running on agent Hosted Agent ran longer than the maximum time of 60 minutes.",
        "##[error]The task has timed out.",
        "Cancelling nested steps due to timeout",
        "No output has been received in the last 10m0s, this potentially indicates a stalled build",
        "The job exceeded the maximum time limit for jobs, and has been terminated.",
        "=>> PBS: job killed: walltime 602 exceeded limit 600",
        "TERM_RUNLIMIT: job killed after reaching LSF run time limit.",
        "Too long with no output (exceeded 10m0s): context deadline exceeded",
    ],
    "process-ended": [
        "##[error]Process completed with exit code 1.",
        "srun: error: n1: task 0: Exited with exit code 1",
        "Build step 'Execute shell' marked build as failure",
        "Finished: ABORTED",
        "Done. Your build exited with 1.",
        "##[error]The runner has received a shutdown signal.",
        'ERROR: Job failed (system failure): pods "a" not found',
        "slurmstepd: error: *** JOB 4 ON n1 CANCELLED AT 2026-12-25T03:00:00 ***",
        "fish: Job 1, './build' terminated by signal SIGABRT (Abort)",
    ],
    None: ["Terminated", "##[error]The operation was canceled."],
}
EACH = [(line + "\n", name) for name, lines in DEATHS.items() for line in lines]


def outcomes(text):
    return [build.outcome for build in report_of(text).builds]


@pytest.mark.parametrize(("line", "name"), EACH)
def test_a_death_fails_the_build_that_it_cuts_short(line, name):
    for started in (RUNNING, AT_WORK, "Building TensorRT engine. This may take a while.\n"):
        [build] = report_of(started + line).builds
        assert (build.outcome, build.roots[0].id, build.roots[0].line) == ("failed", name, 2)


def test_no_shortcut_passes_over_a_death():
    idle = "".join(f"step {number} of the job is done\n" for number in range(220))
    missed = [line for line, _ in EACH if report_of(AT_WORK + idle + line).outcome != "failed"]
    assert missed == []


@pytest.mark.parametrize("line", [line for line, _ in EACH])
def test_a_death_is_nothing_to_a_build_that_passed_or_to_another_program(line):
    assert outcomes(RUNNING + AT_WORK + PASSED + line) == ["succeeded"]
    assert report_of("tensorrt==10.0.1\ncompiling\n" + line).outcome == "unknown"


@pytest.mark.parametrize(
    "line",
    [
        "builder-1 exited with code 0",
        'The command "./build.sh" exited with 0.',
        "Process finished with exit code 130",
        '"OOMKilled": false,',
        "INFO: the helper exited with code 1, and is started again",
        "request failed with status 404",
    ],
)
def test_what_is_no_death(line):
    assert outcomes(AT_WORK + line + "\n") == ["unknown"]


@pytest.mark.parametrize(("code", "outcome"), [(1, "succeeded"), (143, "succeeded"), (137, "failed"), (139, "failed")])
def test_after_the_engine_only_a_violent_end_counts(code, outcome):
    assert outcomes(f"{AT_WORK}{GENERATED}Process completed with exit code {code}.\n") == [outcome]


def test_a_version_that_was_printed_is_no_build():
    assert outcomes("TensorRT version: 10.3.0\nProcess completed with exit code 1.\n") == ["unknown"]


def test_a_second_build_can_die_after_the_first_was_generated():
    assert outcomes(AT_WORK + GENERATED + AT_WORK + "exited with code 1\n") == ["succeeded", "failed"]


def test_a_log_of_verbose_lines_alone_has_started():
    assert outcomes(f"{STAMP} [TRT] [V] Tactic: 1 Time: 2\n" * 40 + "Job failed: exit code 1\n") == ["failed"]


def test_tensorrts_error_leads_the_exit_code():
    assert lead(NO_IMPLEMENTATION + "Process completed with exit code 1.\n").id == "no-implementation"


@pytest.mark.parametrize(
    ("first", "second", "death", "expected"),
    [
        ("0: ", "1: ", "srun: error: n1: task 1: Killed", ["unknown", "failed"]),
        ("0: ", "1: ", "slurmstepd: error: *** JOB 4 ON n1 CANCELLED AT 2026 DUE TO TIME LIMIT ***", ["failed"] * 2),
        ("a-1  | ", "b-1  | ", "a-1 exited with code 137", ["failed", "unknown"]),
        ("a-1  | ", "b-1  | ", "db-1 exited with code 137", ["unknown", "unknown"]),
        ("[a-1] ", "[b-2] ", "[rviz-3] process has died [pid 7, exit code -11, cmd rviz].", ["unknown", "unknown"]),
    ],
)
def test_a_death_goes_to_the_writer_that_it_names(first, second, death, expected):
    assert outcomes(first + RUNNING + second + RUNNING + first + AT_WORK + second + AT_WORK + death + "\n") == expected


def test_the_jobs_last_word_does_not_hide_why_it_ended():
    [build] = report_of(AT_WORK + "ERROR: script returned exit code 137\nFinished: FAILURE\n").builds
    assert [root.id for root in build.roots] == ["killed"]


@pytest.mark.parametrize("mark", ["(rank={}) ", "[{}/2] ", "[node{}:0] ", "[r{}] ", "[pid 10{}] ", "{}> "])
def test_one_ranks_success_does_not_clear_anothers_death(mark):
    first, second = mark.format(0), mark.format(1)
    text = first + RUNNING + second + RUNNING + first + AT_WORK + first + "Killed\n" + second + PASSED
    assert outcomes(text) == ["failed", "succeeded"]


def test_the_report_on_converted_weights_shows_an_engine_where_only_warnings_are_logged():
    error = f"{STAMP} [TRT] [E] 4: Output tensor a of type Float produced from output of incompatible type Bool\n"
    weights = f"{STAMP} [TRT] [W] TensorRT encountered issues when converting weights between types and that could\n"
    assert outcomes(error + weights) == ["succeeded"]
    assert outcomes(weights + error) == ["failed"]
    assert report_of(NO_IMPLEMENTATION + weights).outcome == "failed"
    assert outcomes(weights + "Build timed out (after 30 minutes).\n") == ["failed"]
    assert lead(weights).id == "fp16-subnormal-weights"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("Getötet", "killed"),
        ("已杀死", "killed"),
        ("Speicherzugriffsfehler (Speicherabzug geschrieben)", "segmentation-fault"),
        ("Ошибка сегментирования", "segmentation-fault"),
        ("bash: 20792 CPU time limit exceeded trtexec --onnx=m.onnx", "job-time-limit"),
    ],
)
def test_a_shells_other_words_for_a_signal(line, name):
    assert lead(f"{AT_WORK}{line}\n").id == name
    assert outcomes(f"{AT_WORK}{line}\n") == ["failed"]
