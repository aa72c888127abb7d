"""The unit, the man pages, the commented configuration and the completion keep up with the programs."""

import re
import subprocess

import pytest
from commands import CHECKOUT, PACKAGING, configuration_keys, output_of
from fakenode import programs, wait
from fakenode.agent import Agent
from fakenode.node import Node

COMPLETER = PACKAGING / "completion/kubectl_complete-headroom"
COMMANDS = ["report", "capture", "fit", "where", "explain", "forecast", "nodes", "drain", "preview", "plan", "cleanup"]


@pytest.fixture(scope="module")
def node():
    with Node() as generated:
        yield generated


@pytest.fixture(scope="module")
def agent(node):
    with Agent(node) as running:
        running.settled()
        yield running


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


@pytest.mark.parametrize("words, offered", [
    (["where", ""], ":0"), (["explain", ""], ":4"), (["where", "--objects", ""], ":0"), (["explain", "-n", ""], ":4")])
def test_completion_offers_files_only_where_one_is_wanted(words, offered):
    assert output_of(COMPLETER, *words).split() == [offered]


def test_no_command_is_left_out_here():
    assert re.findall(r"^ {2}([a-z]+) ", programs.run("headroom", "--help").stdout, re.M) == COMMANDS


@pytest.mark.parametrize("path", ["packaging/man/headroom.1", "docs/cli.md"])
def test_every_option_is_described(path):
    options = {option for command in COMMANDS for option in options_of("headroom", command)}
    assert options <= set(re.findall(r"--[a-z-]+", (CHECKOUT / path).read_text().replace("\\-", "-")))


def test_every_flag_of_the_agent_is_described():
    described = set(re.findall(r"--[a-z-]+", (CHECKOUT / "docs/configuration.md").read_text()))
    assert options_of("headroomd") - {"--help", "--version"} <= described


def test_every_option_of_the_extender_is_described():
    page = (PACKAGING / "man/headroom-extender.8").read_text().replace("\\-", "-")
    assert options_of("headroom-extender") <= set(re.findall(r"--[a-z-]+", page))


def test_every_finding_has_its_entry(agent):
    entries = re.findall(r'<a id="(\w+)"></a>\[(\w+)\]', (CHECKOUT / "docs/findings.md").read_text())
    assert sorted(entries) == sorted({(sample.labels["id"].lower(), sample.labels["id"])
                                      for sample in agent.metrics("headroom_findings")})


@pytest.mark.parametrize("page", [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (path, anchor)


@pytest.mark.parametrize("path", ["man/headroomd.8", "helm/headroom/templates/admission-policy.yaml"])
def test_every_condition_is_named(node, agent, path):
    published = wait.until(lambda: {item["type"] for item in node.object()["status"]["conditions"]} - {"Ready"},
                           "the conditions")
    assert published <= set(re.findall(r"\w+", (PACKAGING / path).read_text()))


def test_bash_completes_through_the_same_script():
    script = f"""PATH={COMPLETER.parent}:$PATH; . {COMPLETER.parent}/headroom.bash
                 COMP_WORDS=(headroom report -o j); COMP_CWORD=3; _headroom; echo "${{COMPREPLY[@]}}" """
    assert output_of("bash", "-c", script) == "json\n"


def test_the_units_exposure_is_as_documented():
    report = output_of("systemd-analyze", "security", "--offline=true", CHECKOUT / "systemd/headroomd.service")
    score = re.search(r"Overall exposure level for \S+ (\d+\.\d)", report)[1]
    assert f"**{score}**" in (CHECKOUT / "docs/privileges.md").read_text()
