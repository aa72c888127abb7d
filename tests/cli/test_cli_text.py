"""The answers in words: in a pipe, on a terminal, and with names that try to take the terminal over."""
import os
import pty
import re
import subprocess
import termios
from pathlib import Path

import pytest

from clikit.command import HEADROOM, drain, run
from clikit.directory import cgroups, pods, static, summary, topology, usage, write
from clikit.objects import GI, container, guaranteed, kubevirt, listed, pod, quota, vm, with_report, worker
from clikit.topology import machine

RECORDED = Path(__file__).parent / "recorded"
COLOUR = re.compile("\x1b\\[[0-9;]*m")
COMMANDS = {
    "report": (["report", "--from", "."], ["PhantomCpuRequest", "400m", "kubectl patch"]),
    "verbose": (["report", "-v", "--from", "."], ["reservedSystemCPUs", "nodefs.available"]),
    "fit": (["fit", "new.json", "--from", "."], ["REJECTED", "SMTAlignmentError"]),
    "forecast": (["forecast", "series.csv"], ["threshold"]),
    "nodes": (["nodes", "--objects", "cluster.json"], ["w0", "CpusetDrift"]),
    "drain": (["drain", "w0", "--objects", "cluster.json"], ["BLOCKED", "QuotaExceeded", "600m"]),
}
each_command = pytest.mark.parametrize("args, words", COMMANDS.values(), ids=list(COMMANDS))


def files(name):
    findings = [{"id": "CpusetDrift", "severity": "WARNING", "pod": name}]
    return (topology(machine()) | static("0-1", "full-pcpus-only") | pods(pod(name, container("400m")))
            | cgroups("0-7", **{name: {"app": "0-1"}}) | summary(usage(name, GI))
            | {"new.json": pod(name, guaranteed(3, name)),
               "series.csv": "time,available_bytes,capacity_bytes\n1,20,100\n2,10,100\n",
               "cluster.json": listed(with_report(worker("w0"), findings=findings), worker(name), kubevirt(), *vm(name),
                                      quota("cpu", "400m", "300m", name))})


def on_terminal(directory, args, columns=100, **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, columns))
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    with subprocess.Popen([HEADROOM, *args], cwd=directory, stdout=theirs, env=environment), open(ours, "rb", 0) as out:
        os.close(theirs)
        return drain(out).decode().replace("\r\n", "\n")


@each_command
def test_a_pipe_gets_plain_words(tmp_path, args, words):
    done = run(*args, cwd=write(tmp_path, files("dns")))
    assert (done.returncode, done.stderr) == (1, "")
    assert [word for word in words if word not in " ".join(done.stdout.split())] == []
    assert "\x1b" not in done.stdout


@each_command
def test_a_terminal_gets_the_same_words_in_colour(tmp_path, args, words):
    coloured = on_terminal(write(tmp_path, files("dns")), args)
    assert COLOUR.search(coloured) and words[0] in coloured
    assert COLOUR.sub("", coloured).split() == on_terminal(tmp_path, args, NO_COLOR="1").split()
    assert "\x1b" not in on_terminal(tmp_path, args, TERM="dumb")


def test_a_report_fits_the_terminal(tmp_path):
    text = on_terminal(write(tmp_path, files("dns")), COMMANDS["report"][0], columns=80, NO_COLOR="1")
    assert 60 < max(len(line) for line in text.splitlines() if "'[{" not in line) <= 80


@each_command
def test_names_cannot_send_control_characters(tmp_path, args, words):
    text = run(*args, cwd=write(tmp_path, files("a\x1b]0;title\x07\x9b2J\u202e\nforged{}%s"))).stdout
    assert words[0] in text
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|\nforged", text)


def test_a_failed_write_is_not_all_well(tmp_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run([HEADROOM, "report", "--from", write(tmp_path, pods())], stdout=full,
                              stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "standard output" in done.stderr


def test_a_report_gives_the_verdict_then_the_fix_then_the_figures(tmp_path):
    text = run("report", "--from", write(tmp_path, files("dns"))).stdout
    assert text.startswith("WARNING") and text.index("Fix:") < text.index("advertised") < text.index("NUMA 0")


def test_like_findings_are_one_entry_unless_all_are_asked_for():
    brief, whole = (run("report", "--from", RECORDED / "phantom-requests", *flags).stdout for flags in ([], ["-v"]))
    assert "PhantomCpuRequest in 2 pods: infra/coredns-w0, infra/keepalived-w0" in brief
    assert (brief.count("Fix:"), whole.count("Fix:")) == (1, 2)


def test_like_blockers_are_one_entry_with_a_total(tmp_path):
    stranded = [pod(f"p{index}", container("1")) for index in range(40)]
    write(tmp_path, {"cluster.json": listed(worker("w0"), *stranded)})
    text = run("drain", "w0", "--objects", tmp_path / "cluster.json").stdout
    assert text.startswith("BLOCKED  drain of w0: 40 blockers\n") and "NoTarget  40 times: " in text
    assert text.count("Fix:") == 1


def test_what_was_not_checked_is_in_a_readers_words():
    text = " ".join(run("report", "--from", RECORDED / "admit-single-numa").stdout.split())
    assert "without the list of pods: add pods.yaml" in text
    assert "checkpoint:" not in text.replace("'s checkpoint:", "")


def test_the_order_of_eviction_is_shown_only_when_it_matters(tmp_path):
    quiet = ["report", "--from", write(tmp_path, files("dns"))]
    assert "Order of eviction" not in run(*quiet).stdout and "Disk " not in run(*quiet).stdout
    assert "Order of eviction" in run(*quiet, "-v").stdout


@pytest.mark.parametrize("case", ["crio-mixed-cpus-1.36", "preview-reserve-more"])
def test_a_healthy_nodes_report_fits_one_screen(case):
    capture = RECORDED / case / "capture.json"
    done = run("report", "--from", capture)
    assert (done.returncode, done.stderr) == (0, "") and "no findings" in done.stdout
    assert len(done.stdout.splitlines()) <= 24
    assert "Order of eviction" not in done.stdout
    assert "Order of eviction" in run("report", "-v", "--from", capture).stdout


def test_a_forecast_gives_its_verdict_first(tmp_path):
    assert run("forecast", "series.csv", cwd=write(tmp_path, files("dns"))).stdout.startswith("ALERT")


@pytest.mark.parametrize("known, note", [({}, ""), ({"largestContainerCpus": 0}, "  at most 0 in one container")])
def test_the_largest_container_is_shown_only_if_it_is_known(tmp_path, known, note):
    node = with_report(worker("w0", "14"), cpu={"policy": "static", "exclusiveCpusNow": 12} | known)
    write(tmp_path, {"cluster.json": listed(node)})
    assert f" 12{note}\n" in run("report", "w0", "--objects", tmp_path / "cluster.json").stdout
