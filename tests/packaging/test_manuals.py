"""The unit, the man pages, the commented configuration and the completion keep up with the programs."""

import re
import subprocess

import pytest
from commands import CHECKOUT, PACKAGING, output_of
from fakenode import programs

COMPLETER = PACKAGING / "completion/kubectl_complete-headroom"
COMMANDS = ["report", "capture", "fit", "forecast", "nodes", "drain", "cleanup"]


def configuration_keys():
    proto = (CHECKOUT / "api/headroom/internal/v1/files.proto").read_text()
    fields = re.findall(r"(\w+) = \d+;", re.search(r"message AgentConfig {.*?\n}", proto, re.DOTALL).group())
    return {re.sub(r"_(.)", lambda match: match[1].upper(), field) for field in fields}


def options_of(*command):
    options = set(re.findall(r"^ {2}(?:-\w, ?)?(--[a-z-]+)", programs.run(*command, "--help").stdout, re.M))
    assert "--help" in options
    return options


@pytest.mark.parametrize("path", [
    "packaging/headroomd.yaml", "packaging/man/headroomd.yaml.5", "docs/configuration.md"])
def test_every_configuration_key_is_described(path):
    assert configuration_keys() <= set(re.findall(r"\w+", (CHECKOUT / path).read_text()))


@pytest.mark.parametrize("page", sorted((PACKAGING / "man").iterdir()), ids=lambda page: page.name)
def test_a_man_page_renders_without_warnings(page):
    result = subprocess.run(["man", "--warnings", "-l", page], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("command", COMMANDS)
def test_completion_offers_a_commands_own_options(command):
    assert command in output_of(COMPLETER, "").split()
    assert set(output_of(COMPLETER, command, "--").split()) == {*options_of("headroom", command), ":4"}


@pytest.mark.parametrize("path", ["packaging/man/headroom.1", "docs/cli.md"])
def test_every_option_is_described(path):
    options = {option for command in COMMANDS for option in options_of("headroom", command)}
    assert options <= set(re.findall(r"--[a-z-]+", (CHECKOUT / path).read_text().replace("\\-", "-")))


def test_every_flag_of_the_agent_is_described():
    described = set(re.findall(r"--[a-z-]+", (CHECKOUT / "docs/configuration.md").read_text()))
    assert options_of("headroomd") - {"--help", "--version"} <= described


def test_every_finding_has_its_entry():
    names = (CHECKOUT / "model/names.h").read_text().partition("namespace finding {")[2]
    entries = re.findall(r"^### (\w+)$", (CHECKOUT / "docs/findings.md").read_text(), re.M)
    assert sorted(entries) == sorted(re.findall(r'"(\w+)"', names))


def test_bash_completes_through_the_same_script():
    script = f"""PATH={COMPLETER.parent}:$PATH; . {COMPLETER.parent}/headroom.bash
                 COMP_WORDS=(headroom report -o j); COMP_CWORD=3; _headroom; echo "${{COMPREPLY[@]}}" """
    assert output_of("bash", "-c", script) == "json\n"


def test_the_units_exposure_is_as_documented():
    report = output_of("systemd-analyze", "security", "--offline=true", CHECKOUT / "systemd/headroomd.service")
    score = re.search(r"Overall exposure level for \S+ (\d+\.\d)", report)[1]
    assert f"**{score}**" in (CHECKOUT / "docs/privileges.md").read_text()
