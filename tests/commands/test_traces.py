"""Paje, Perfetto and OTF2 traces, parsed with pj_dump, as JSON and with otf2-print."""

import collections
import gzip
import json
import os
import re
import resource
import signal
import subprocess

import pytest
from harness import (
    EPSIM,
    ROOT,
    build_program,
    list_self_checking_runs,
    run_epsim,
    run_epsim_json,
    run_self_checking,
)

EXCHANGE = "tests/programs/traces/exchange.c"
GROUPS = "tests/programs/traces/groups.c"
RUN_OPTIONS = "-N 2 --ppn 2 -t 3 --compute none"
SPECIAL_NAME = 'nœud "é" \\ #1 %2 <b>'

Container = collections.namedtuple("Container", "parent type start end duration name")
State = collections.namedtuple("State", "container type start end duration depth name site")
Variable = collections.namedtuple("Variable", "container type start end duration value")
Link = collections.namedtuple(
    "Link",
    "container type start end duration communicator source " "destination key size tag received",
)


def parse_paje(path):
    """Returns {record type: records} for the trace at `path`, parsed by pj_dump."""
    result = subprocess.run(
        ["pj_dump", "--user-defined", "--float-precision=12", path], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    records = {kind: [] for kind in (Container, State, Variable, Link)}
    kinds = {kind.__name__: kind for kind in records}
    for line in result.stdout.splitlines():
        name, *fields = line.split(", ")
        records[kinds[name]].append(kinds[name](*fields))
    return records


def count_by_field(records, field):
    return collections.Counter(getattr(record, field) for record in records)


def read_timestamps(path):
    return [float(match) for match in re.findall(r"^\d+ (\d+\.\d+) ", path.read_text(), re.M)]


def parse_calls_and_sizes(text):
    """Returns the MPI call count and the message sizes in Paje `text`, faster than pj_dump."""
    aliases = re.findall(r'\n\d+ (\S+) t "MPI', text)
    calls = re.findall(rf" t _\d+ (?:{'|'.join(aliases)}) ", text)
    return len(calls), re.findall(r'" _\d+ \d+ (\d+) -?\d+\n', text)


def check_perfetto(path, paje):
    """Asserts that the Perfetto trace at `path` has the same states and messages as `paje`."""
    events = json.loads(path.read_text())["traceEvents"]
    slices = [e for e in events if e["ph"] == "X" and "bind_id" not in e]
    assert collections.Counter(e["name"] for e in slices) == collections.Counter(
        state.site if state.name == "compute" and state.site != "-" else state.name
        for state in paje[State]
        if state.name != "OpenMP wait"
    )
    assert sum(e["dur"] for e in slices) == pytest.approx(
        sum(float(state.duration) for state in paje[State] if state.name != "OpenMP wait") * 1e6,
        abs=1e-3 * len(slices),
    )
    for end in ("flow_out", "flow_in"):
        assert sorted(e["bind_id"] for e in events if end in e) == sorted(
            int(link.key) for link in paje[Link]
        )
    return events


def print_otf2(directory, *options):
    result = subprocess.run(
        ["otf2-print", "--warnings-as-errors", *options, directory / "traces.otf2"],
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "") and "INVALID" not in result.stdout
    return result.stdout


def check_otf2_nesting(records):
    """Asserts that each location's begin and end records are nested."""
    begin_types = {
        "LEAVE": "ENTER",
        "MPI_COLLECTIVE_END": "MPI_COLLECTIVE_BEGIN",
        "THREAD_TEAM_END": "THREAD_TEAM_BEGIN",
        "THREAD_JOIN": "THREAD_FORK",
    }
    stacks = collections.defaultdict(list)
    for kind, location, _, attributes in records:
        subject = attributes if kind in ("ENTER", "LEAVE") or "TEAM" in kind else ""
        if kind in begin_types:
            assert stacks[location].pop() == (begin_types[kind], subject)
        elif kind in begin_types.values():
            stacks[location].append((kind, subject))
    assert not any(stacks.values())


def read_otf2_records(directory):
    """Returns (type, location, time, attributes) of each event, as otf2-print reads them."""
    records = re.findall(r"^([A-Z_]+) +(\d+) +(\d+) *(.*)", print_otf2(directory), re.MULTILINE)
    check_otf2_nesting(records)
    return records


def count_otf2_events(directory):
    """Returns the counts of MPI calls and of each record type."""
    records = read_otf2_records(directory)
    counts = collections.Counter(record[0] for record in records)
    counts["calls"] = sum(r[0] == "ENTER" and r[3].startswith('Region: "MPI') for r in records)
    return counts


def check_otf2(directory, paje):
    """Asserts that the archive in `directory` has the thread states and messages of `paje`."""
    counts = count_otf2_events(directory)
    state_count = count_by_field(paje[State], "type")["thread_state"]
    assert counts["ENTER"] == state_count + counts["THREAD_TEAM_BEGIN"]
    assert counts["MPI_SEND"] == len(paje[Link])
    assert counts["MPI_RECV"] == count_by_field(paje[Link], "received")["1"]


@pytest.fixture
def run_traced(tmp_path):
    def run_with_traces(options, *arguments, program=EXCHANGE, **kwargs):
        paje, perfetto = tmp_path / "run.paje", tmp_path / "run.json"
        result = run_epsim_json(
            "run",
            options,
            "--trace",
            paje,
            "--perfetto",
            perfetto,
            "--otf2",
            tmp_path / "otf2",
            build_program(program),
            *arguments,
            **kwargs,
        )
        result.trace = parse_paje(paje)
        result.events = check_perfetto(perfetto, result.trace)
        if result.trace[State]:
            check_otf2(tmp_path / "otf2", result.trace)
        result.times = read_timestamps(paje)
        assert result.times == sorted(result.times)
        return result

    return run_with_traces


def test_containers_states_links_and_variables(run_traced):
    result = run_traced(RUN_OPTIONS + " -e 3", "10")
    trace = result.trace
    assert count_by_field(trace[Container], "type") == {
        "0": 1,
        "node": 2,
        "nic": 2,
        "process": 4,
        "thread": 12,
        "endpoint": 4,
        "context": 12,
    }
    states = count_by_field(trace[State], "name")
    assert (states["MPI_Sendrecv"], states["MPI_Finalize"]) == (120, 4)
    assert states["held"] >= 240 and states["OpenMP wait"] > 0
    assert count_by_field(trace[Link], "tag") == {"0": 40, "1": 40, "2": 40}
    assert {(link.size, link.received) for link in trace[Link]} == {("24", "1")}
    assert count_by_field(trace[Link], "source")["endpoint 0 of rank 3"] == 30
    assert all(float(link.duration) > 0 for link in trace[Link])
    assert result.times[-1] == pytest.approx(result.json["time_s"], abs=1e-11)

    def get_maximum(name):
        return max(float(variable.value) for variable in trace[Variable] if variable.type == name)

    assert get_maximum("memory_bytes") == pytest.approx(
        result.json["memory"]["node_peak_bytes"], 1e-6
    )
    assert get_maximum("nic_load_bytes") >= 24


def test_unexpected_message_count_is_traced(run_traced):
    trace = run_traced(
        "-n 2 --compute none", "unexpected", program="tests/programs/memory/allocation_overlap.c"
    ).trace
    values = [
        float(variable.value)
        for variable in trace[Variable]
        if (variable.container, variable.type) == ("endpoint 0 of rank 1", "unexpected_messages")
    ]
    assert (max(values), values[-1]) == (1000, 0)


def test_lock_waits_decrease_with_endpoints(run_traced):
    def measure_lock_wait_s(options):
        result = run_traced(RUN_OPTIONS + options, "20")
        total_s = sum(
            float(state.duration)
            for state in result.trace[State]
            if state.name == "context lock wait"
        )
        assert total_s == pytest.approx(result.json["spent_s"]["context"], abs=1e-10)
        return total_s

    assert measure_lock_wait_s(" -e 1") > 5 * measure_lock_wait_s(" -e 3")


def test_computation_is_traced_as_state(run_traced):
    result = run_traced("-n 2 -t 1", "20")
    total_s = sum(float(state.duration) for state in result.trace[State] if state.name == "compute")
    assert total_s >= result.json["spent_s"]["compute"] * 0.999 > 0


def test_tracing_preserves_results_and_is_deterministic(tmp_path):
    def get_results(options=""):
        run_result = run_epsim_json("run", RUN_OPTIONS, options, build_program(EXCHANGE), "50").json
        del run_result["config"]
        return run_result

    outputs = "--trace-collectives --trace {0}.paje --perfetto {0}.json --report {0}.html"
    assert (
        get_results()
        == get_results(outputs.format(tmp_path / "a"))
        == get_results(outputs.format(tmp_path / "b"))
    )
    for extension in ("paje", "json", "html"):
        first, second = tmp_path / f"a.{extension}", tmp_path / f"b.{extension}"
        assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    "mode, status", [("normally", 0), ("deadlock", 123), ("abort", 7), ("crash", 139)]
)
def test_every_termination_mode_leaves_valid_trace(run_traced, mode, status):
    links = run_traced(RUN_OPTIONS, "5", mode, status=status).trace[Link]
    assert len(links) == 61
    assert [link.tag for link in links if link.received == "0"] == ["99"]


def test_time_limit_leaves_valid_trace(run_traced):
    result = run_traced(RUN_OPTIONS + " --time-limit 0.03", "5 never", status=124)
    assert len(result.trace[Link]) > 61


def test_sigint_leaves_valid_trace(tmp_path):
    path = tmp_path / "run.paje"
    command = [
        EPSIM,
        "run",
        *RUN_OPTIONS.split(),
        "--trace",
        path,
        build_program(EXCHANGE),
        "5",
        "never",
    ]
    # A shell starts background jobs with SIGINT ignored.
    command = ["env", "--default-signal=INT", *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        try:
            assert child.stdout.readline() == b"running\n"
            child.send_signal(signal.SIGINT)
            assert child.wait(30) in (130, -signal.SIGINT)
        finally:
            child.kill()
    assert len(parse_paje(path)[Link]) >= 61


@pytest.mark.parametrize("option", ["--trace", "--perfetto", "--report"])
def test_full_disk_is_error(option):
    result = run_epsim(
        "run", RUN_OPTIONS, option, "/dev/full", build_program(EXCHANGE), "200", status=125
    )
    assert "cannot write '/dev/full': No space left on device" in result.stderr


def test_failed_write_preserves_old_trace(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    path = tmp_path / "run.paje"
    path.write_text("old")
    result = run_epsim(
        "run",
        RUN_OPTIONS,
        "--trace",
        path,
        build_program(EXCHANGE),
        "2000",
        status=125,
        preexec_fn=limit_file_size,
    )
    assert "cannot write" in result.stderr and path.read_text() == "old"


def test_filter_by_rank(run_traced):
    trace = run_traced(RUN_OPTIONS + " --trace-ranks 2-3", "5").trace
    assert [c.name for c in trace[Container] if c.type == "process"] in (
        ["rank 2", "rank 3"],
        ["rank 3", "rank 2"],
    )
    assert count_by_field(trace[Container], "type")["node"] == 1
    assert count_by_field(trace[Link], "source") == {"endpoint 0 of rank 2": 15}


def test_filter_by_time(run_traced):
    full_trace = run_traced(RUN_OPTIONS, "100").trace
    starts = sorted(float(link.start) for link in full_trace[Link])
    start_s, end_s = starts[300] + 1e-12, starts[700] + 1e-12
    result = run_traced(f"{RUN_OPTIONS} --trace-from {start_s:.12f} --trace-to {end_s:.12f}", "100")
    assert (result.times[0], result.times[-1]) == pytest.approx((start_s, end_s), abs=1e-13)
    assert len(result.trace[Link]) == sum(start_s <= start <= end_s for start in starts)

    def sum_call_time_s(trace):
        return sum(
            max(0, min(float(state.end), end_s) - max(float(state.start), start_s))
            for state in trace[State]
            if state.name == "MPI_Sendrecv"
        )

    assert sum_call_time_s(result.trace) == pytest.approx(sum_call_time_s(full_trace))


def test_time_window_after_end_is_reported(run_traced):
    assert "before --trace-from" in run_traced(RUN_OPTIONS + " --trace-from 1000s", "1").stderr


@pytest.mark.parametrize(
    "options, message",
    [
        ("--trace-ranks 4", "--trace-ranks: 4 is too large"),
        ("--trace-ranks x", "--trace-ranks"),
        ("--trace-from 2ms --trace-to 1ms", "--trace-to must be later"),
    ],
)
def test_invalid_filters(tmp_path, options, message):
    result = run_epsim(
        "run",
        RUN_OPTIONS,
        options,
        "--trace",
        tmp_path / "t",
        build_program(EXCHANGE),
        "1",
        status=125,
    )
    assert message in result.stderr and not os.listdir(tmp_path)


@pytest.mark.parametrize(
    "prefix, first_node_name",
    [("nœud &quot;é&quot; ", "nœud 'é' 0"), ("", "node 0"), ("_", "node _0")],
)
def test_special_characters_in_names(run_traced, tmp_path, prefix, first_node_name):
    platform = tmp_path / "platform.xml"
    platform.write_text(
        f"""<?xml version="1.0" encoding="utf-8"?>
        <!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd"><platform version="4.1">
        <cluster id="c" prefix="{prefix}" suffix="" radical="0-1" speed="1Gf" core="8"
                 bw="10GBps" lat="1us"/></platform>"""
    )
    result = run_traced(
        f"{RUN_OPTIONS} -p {platform}",
        "1 normally",
        os.fsdecode(b"'" + SPECIAL_NAME.encode() + b"\n\xff'"),
    )
    assert first_node_name in count_by_field(result.trace[Container], "name")
    communicators = {link.communicator for link in result.trace[Link]}
    assert communicators == {SPECIAL_NAME.replace('"', "'") + " \ufffd"}
    assert {e["args"]["communicator"] for e in result.events if "flow_out" in e} == {
        SPECIAL_NAME + " \ufffd"
    }


def test_special_characters_in_pset_name(run_traced):
    result = run_traced(
        f"-n 3 --trace-collectives --pset 'app://{SPECIAL_NAME}=0-1'", program="examples/sessions.c"
    )
    assert SPECIAL_NAME in result.stdout
    assert len(result.trace[Link]) == result.json["messages"]["count"] > 0


def test_communicator_is_named_after_its_pset(run_traced):
    result = run_traced("-n 3 --trace-collectives", program="examples/sessions.c")
    assert "mpi://WORLD" in count_by_field(result.trace[Link], "communicator")


def test_call_sites_and_regions_are_named(run_traced):
    lines = (ROOT / EXCHANGE).read_text().splitlines()
    sites = {(state.name, state.site) for state in run_traced("-n 2 -t 2", "5").trace[State]}
    for name, source in ("MPI_Sendrecv", "MPI_Sendrecv"), ("compute", "omp parallel"):
        numbers = [re.search(r" at exchange.c:(\d+)$", s) for n, s in sites if n == name]
        assert any(source in lines[int(number[1]) - 1] for number in numbers if number)


def test_perfetto_trace_is_compressed_by_suffix(tmp_path):
    for name in "run.json", "run.json.gz":
        run_epsim("run", RUN_OPTIONS, "--perfetto", tmp_path / name, build_program(EXCHANGE), "200")
    text, compressed = (tmp_path / "run.json").read_bytes(), (tmp_path / "run.json.gz").read_bytes()
    assert gzip.decompress(compressed) == text and 5 * len(compressed) < len(text)


def test_long_perfetto_trace_merges_minor_slices(tmp_path):
    def read_slices(options):
        path = tmp_path / "run.json"
        run_epsim("run -n 2 -t 8 --perfetto", path, options, build_program(GROUPS), "4000")
        events = json.loads(path.read_text())["traceEvents"]
        return [event for event in events if event["ph"] == "X"], path.stat().st_size

    def count_members(event):
        return 1 + (int(event["name"].split("+")[-1]) if "total_us" in event.get("args", {}) else 0)

    def count_major_slices(slices):
        names = "MPI_Allreduce", "MPI_Bcast", "MPI_Sendrecv", "send", "receive"
        return collections.Counter(event["name"] for event in slices if event["name"] in names)

    def sum_time_us(slices):
        return sum(event.get("args", {}).get("total_us", event["dur"]) for event in slices)

    options = "--compute none"
    merged, merged_bytes = read_slices(options)
    complete, complete_bytes = read_slices(options + " --perfetto-complete")
    assert 3 * merged_bytes < complete_bytes
    assert sum(map(count_members, merged)) == len(complete)
    assert count_major_slices(merged) == count_major_slices(complete)
    assert sum_time_us(merged) == pytest.approx(sum_time_us(complete), rel=1e-3)
    open_ends = collections.defaultdict(list)
    for event in sorted(merged, key=lambda event: (event["ts"], -event["dur"])):
        start_ns, ends = round(event["ts"] * 1000), open_ends[event["tid"]]
        ends[:] = [end for end in ends if end > start_ns] + [start_ns + round(event["dur"] * 1000)]
        assert ends[-1] == min(ends), "slices of one track overlap without nesting"


def test_otf2_has_collectives_and_teams(tmp_path):
    run_epsim("run -n 4 -t 3 --otf2", tmp_path, build_program(GROUPS), "2")
    records = read_otf2_records(tmp_path)
    counts = collections.Counter(record[0] for record in records)
    assert (counts["THREAD_FORK"], counts["THREAD_TEAM_BEGIN"]) == (4 * 2, 4 * 2 * 3)
    pattern = (
        r'Operation: (\w+), Communicator: "(\w+)" <\d+>, Root: (\w+).*, '
        r"Sent: (\d+), Received: (\d+)"
    )
    ends = [re.match(pattern, r[3]).groups() for r in records if r[0] == "MPI_COLLECTIVE_END"]
    assert collections.Counter(ends) == {
        ("ALLREDUCE", "MPI_COMM_WORLD", "NONE", "8", "8"): 4,
        ("BCAST", "parity", "2", "4", "0"): 1,
        ("BCAST", "parity", "2", "0", "4"): 1,
        ("BCAST", "parity", "3", "4", "0"): 1,
        ("BCAST", "parity", "3", "0", "4"): 1,
        ("GATHER", "MPI_COMM_WORLD", "0", "4", "16"): 1,
        ("GATHER", "MPI_COMM_WORLD", "0", "4", "0"): 3,
        ("BARRIER", "bridge", "NONE", "0", "0"): 4,
    }
    definitions = print_otf2(tmp_path, "--show-global-defs")
    groups = re.findall(r"COMM_GROUP, Paradigm: MPI.* Members?: (.*)", definitions)
    members = [re.findall(r'(\d+) \("', group) for group in groups]
    assert sorted(members) == [["0", "1", "2", "3"], ["0", "2"], ["1", "3"]]
    assert len(re.findall(r'^COMM .*"MPI_COMM_WORLD"', definitions, re.MULTILINE)) == 1
    assert re.search(r'"MPI_Bcast".*Role: COLL_ONE2ALL', definitions)


def test_otf2_replaces_only_an_archive(tmp_path):
    arguments = ("--otf2", tmp_path, build_program(EXCHANGE), "1")
    run_epsim("run -n 4 -t 1", *arguments)
    run_epsim("run -n 2 -t 1", *arguments)
    assert sorted(os.listdir(tmp_path)) == ["traces", "traces.def", "traces.otf2"]
    assert len(os.listdir(tmp_path / "traces")) == 4
    (tmp_path / "traces" / "notes.txt").write_text("kept")
    assert "not part of an OTF2" in run_epsim("run -n 2", *arguments, status=125).stderr
    assert len(os.listdir(tmp_path / "traces")) == 5


def test_spawned_processes_have_containers(run_traced):
    trace = run_traced("-N 2 --ppn 2 --compute none", program="tests/programs/jobs/spawn.c").trace
    starts = {container.name: float(container.start) for container in trace[Container]}
    assert starts["rank 0"] == 0 < starts["rank 2 of job 1"]
    assert "thread 0 of rank 2 of job 1" in count_by_field(trace[State], "container")


@pytest.mark.parametrize(
    "option, base_round_count, long_round_count",
    # Both runs with --report exceed the page's limit of 1,000,000 state changes.
    [("--trace", 1000, 10000), ("--perfetto", 1000, 10000), ("--report", 64000, 128000)],
)
def test_memory_use_is_independent_of_trace_length(option, base_round_count, long_round_count):
    def measure_peak_kib(round_count):
        command = [
            EPSIM,
            "run",
            *RUN_OPTIONS.split(),
            option,
            os.devnull,
            build_program(EXCHANGE),
            str(round_count),
        ]
        child = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert measure_peak_kib(long_round_count) < measure_peak_kib(base_round_count) + 1024


@pytest.mark.parametrize("source, options", dict(list_self_checking_runs()).items())
def test_every_test_program_has_valid_trace(source, options, tmp_path):
    path = tmp_path / "run.paje"
    run_result = run_self_checking(
        "--trace-collectives --trace", path, "--otf2", tmp_path, options, build_program(source)
    ).json
    subprocess.run(["pj_dump", "--quiet", path], check=True)
    call_count, sizes = parse_calls_and_sizes(path.read_text())
    assert (call_count, len(sizes), sum(map(int, sizes))) == (
        run_result["calls"],
        run_result["messages"]["count"],
        run_result["messages"]["bytes"],
    )
    counts = count_otf2_events(tmp_path)
    assert (counts["calls"], counts["MPI_SEND"]) == (call_count, len(sizes))
