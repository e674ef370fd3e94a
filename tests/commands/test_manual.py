"""The demo, and the commands that the README and the tutorial show."""

import collections
import os
import re
import subprocess

import pytest
from harness import BUILD, ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.fixture
def run_shell(tmp_path):
    """Returns a function that runs a script in a mock checkout and returns stdout and stderr."""
    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    def run_script(script):
        result = subprocess.run(
            ["bash", "-ec", script],
            cwd=tmp_path,
            text=True,
            timeout=300,
            env={**os.environ, "XDG_CACHE_HOME": str(tmp_path)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert result.returncode == 0, result.stdout
        return result.stdout

    return run_script


def parse_table_rows(output):
    """Returns each table row's label and fit columns, which do not depend on measured time."""
    return re.findall(r"^[* ] (\d+x\d+(?: \S+)*)  .*?iB +(yes|NO) ", output, re.M)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_commands_print_documented_tables(run_shell, page):
    text = (ROOT / page).read_text()
    blocks = [
        block
        for block in re.findall(r"```sh\n(.*?)```\n(?:```text\n(.*?)```)?", text, re.S)
        if not block[0].startswith("./bootstrap")
    ]
    scripts = [script for script, _ in blocks]
    outputs = run_shell("echo NEXT BLOCK\n".join(scripts)).split("NEXT BLOCK")
    assert len(parse_table_rows(text)) >= 3
    for (_, documented_output), output in zip(blocks, outputs, strict=True):
        if documented_output:
            assert parse_table_rows(output) == parse_table_rows(documented_output)


def test_demo_compares_six_splits_and_traces_best(run_shell):
    output = run_shell("PATH=$PWD/build/bin:$PATH examples/demo.sh")
    assert [row[0] for row in parse_table_rows(output)] == [
        "1x16 e=1",
        "1x16 e=2",
        "1x16 e=4",
        "1x16 e=16",
        "2x8 e=1",
        "16x1 e=1",
    ]
    percentages = re.findall(r"^[* ] \d+x.*iB((?: +\d+%){5})$", output, re.M)
    assert [sum(map(int, re.findall(r"\d+", row))) for row in percentages] == [100] * 6
    assert re.search(r"^1x16 e=2 takes .* more waiting for a context", output, re.M)
    process_count = {"1x16 e=16": 2, "16x1 e=1": 32}[re.search("the trace is of (.*)", output)[1]]

    records = [line.split(", ") for line in run_shell("pj_dump trace.paje").splitlines()]
    containers = collections.Counter(record[2] for record in records if record[0] == "Container")
    assert containers == {
        "0": 1,
        "node": 2,
        "nic": 2,
        "process": process_count,
        "thread": 32,
        "endpoint": 32,
        "context": 32,
    }
    states = collections.Counter(record[7] for record in records if record[0] == "State")
    pair_count = 16  # of threads; each starts with a window of one message
    window_count = pair_count * 21  # a window ends with a reply
    message_count = pair_count * (1 + 20 * 64)
    assert [states[f"MPI_{name}"] for name in ("Isend", "Irecv", "Waitall", "Send", "Recv")] == [
        message_count,
        message_count,
        2 * window_count,
        window_count,
        window_count,
    ]
    assert sum(record[0] == "Link" for record in records) == message_count + window_count


def list_anchors(page):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
        for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)
    }


def test_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", (ROOT / "README.md").read_text(), re.M)
    assert {ROOT / name for name in listed} >= set(ROOT.glob("docs/*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in list_anchors(target), f"{name}#{anchor}"
