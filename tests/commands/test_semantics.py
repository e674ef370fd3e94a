"""The rules for endpoints, MPI Sessions and ranks across jobs, and the examples that show them."""

import re

import pytest
from harness import ROOT, build_program, run_epsim, run_epsim_json, run_self_checking

ENDPOINTS_SOURCE = "tests/programs/endpoints/rules.c"
SESSIONS_SOURCE = "tests/programs/sessions/rules.c"
RUN_OPTIONS = "-N 2 --ppn 2 --compute none"
PSET_OPTIONS = "--pset app://low=0-1 --pset app://high=2,3"


def list_rule_tests(source):
    return re.findall(r"TEST_CASE\((test_rule_\w+)\)", (ROOT / source).read_text())


def run_endpoints_test(test_name, options="", **kwargs):
    return run_self_checking(
        RUN_OPTIONS, options, build_program(ENDPOINTS_SOURCE), test_name, **kwargs
    )


def run_sessions_test(test_name, options="", **kwargs):
    return run_self_checking(
        RUN_OPTIONS, PSET_OPTIONS, options, build_program(SESSIONS_SOURCE), test_name, **kwargs
    )


def test_every_numbered_rule_is_tested():
    for source, rule_count in ((ENDPOINTS_SOURCE, 11), (SESSIONS_SOURCE, 10)):
        assert {int(test_name.split("_")[2]) for test_name in list_rule_tests(source)} == set(
            range(1, rule_count + 1)
        )


@pytest.mark.parametrize("test_name", list_rule_tests(ENDPOINTS_SOURCE))
def test_endpoints(test_name):
    warning_count = run_endpoints_test(test_name).stderr.count("warning")
    assert warning_count == test_name.endswith("avoids_deadlock")


@pytest.mark.parametrize("test_name", list_rule_tests(SESSIONS_SOURCE))
def test_sessions(test_name):
    assert "warning" not in run_sessions_test(test_name).stderr


def test_endpoints_rule_10_platform_may_forbid_sharing():
    test_name = "test_rule_10_contexts_are_shared_when_exhausted"
    run_endpoints_test(test_name, "--set nic/contexts=3")
    result = run_epsim(
        "run",
        RUN_OPTIONS,
        "--set nic/contexts=3 --set nic/share-contexts=false",
        build_program(ENDPOINTS_SOURCE),
        test_name,
        status=63,
    )
    assert "MPI_ERR_ENDPOINTS" in result.stderr


def test_endpoints_rule_11_asynchronous_progress():
    test_name = "test_rule_11_progress_requires_a_thread"
    assert run_endpoints_test(test_name).stdout == "1\n"
    assert run_endpoints_test(test_name, "--set mpi/async-progress=true").stdout == "0\n"


def test_sessions_rule_6_can_be_disabled():
    result = run_sessions_test(
        "test_rule_6_nonmember_can_get_pset_group", "--own-psets-only", status=13
    )
    assert "not in the process set" in result.stderr


def test_sessions_rule_7_memory_versus_lookup_time():
    test_name = "test_rule_7_definitions_cost_memory_or_time"
    replicated = run_sessions_test(test_name)
    looked_up = run_sessions_test(test_name, "--pset-storage looked-up")
    definition_bytes = len("app://low") + len("app://high") + 2 + 4 * 4
    assert replicated.json["memory"]["bytes"]["mpi_objects"] == 2 * definition_bytes
    assert looked_up.json["memory"]["bytes"]["mpi_objects"] == 0
    assert int(replicated.stdout) == 0 < int(looked_up.stdout)


def test_small_pset_has_lower_startup_cost_than_world():
    small = run_sessions_test("test_pset_startup", "--wiring full").json
    world = run_sessions_test("test_world_startup", "--wiring full").json
    assert small["startup_s"] < world["startup_s"]
    assert (small["memory"]["connection_count"], world["memory"]["connection_count"]) == (0, 4)


def test_endpoints_on_pset():
    assert run_sessions_test("test_endpoints_on_pset").json["ranks"]["endpoints"] == 8


@pytest.mark.parametrize(
    "option, context_count", [("", 10), ("-e 2", 7), ("-e 1", 4), ("-e 16", 10)]
)
def test_endpoints_are_assigned_to_contexts(option, context_count):
    ranks = run_endpoints_test("test_rule_1_ranks_follow_parent_order", option).json["ranks"]
    assert (ranks["endpoints"], ranks["contexts"]) == (10, context_count)


def test_unfreed_endpoints_give_one_warning():
    assert (
        len(
            re.findall(
                r"rank \d never freed .* at \S*rules.c:\d+",
                run_endpoints_test("test_misuse_unfreed_endpoints").stderr,
            )
        )
        == 1
    )


def test_blocking_collectives_from_one_thread_are_diagnosed():
    report = run_endpoints_test("test_misuse_sequential_blocking_collectives", status=123).stderr
    assert re.search(r"rank 0, in MPI_Barrier at \S*rules.c:\d+.*thread for each endpoint", report)


def test_thread_level_violation_is_reported():
    report = run_endpoints_test("test_misuse_threads_under_funneled").stderr
    assert re.search(r"rank \d violates .* MPI_Barrier at \S*rules.c:\d+ .*FUNNELED", report)


def test_mismatched_collectives_are_reported():
    report = run_endpoints_test("test_misuse_mismatched_collectives", status=123).stderr
    assert "is in a different collective from rank 0, which is in MPI_Allreduce" in report


def test_comm_world_requires_mpi_init():
    report = run_sessions_test("test_misuse_world_without_init", status=5).stderr
    assert "MPI_Barrier" in report and re.search(r"rules.c:\d+", report)


@pytest.mark.parametrize(
    "kind, mapping",
    [
        ("endpoints", ""),
        ("endpoints", "-e 2"),
        ("endpoints", "-e 1 --network flow"),
        ("threads", ""),
        ("threads", "-e 3"),
        ("threads", "-e 3 --context-per communicator"),
        ("threads", "-e 3 --set nic/count=2 --nic-choice striped"),
    ],
)
def test_random_traffic(kind, mapping):
    for seed in range(4):
        run_self_checking(
            "-N 3 --ppn 2 --compute none",
            mapping,
            build_program("tests/programs/endpoints/traffic.c"),
            str(seed),
            kind,
        )


def test_several_programs_in_one_launch():
    program = build_program("tests/programs/jobs/spawn.c")
    lines = run_epsim("run -n 2", program, "a : -n 1", program, "b").stdout.splitlines()
    assert sorted(lines) == ["a 0 0", "a 1 0", "b 2 1"]


def test_local_rank_shares_one_nic_and_node_rank_uses_several():
    def measure_rates(choice):
        text = run_epsim(
            "run -p multi-nic -N 2 --ppn 1 --compute none --nic-choice",
            choice,
            build_program("examples/nic_choice.c"),
        ).stdout
        return [float(rate) for rate in re.findall(r"([\d.]+) GB/s", text)]

    shared, spread = measure_rates("local-rank"), measure_rates("node-rank")
    assert len(shared) == 2 and min(spread) > 1.5 * max(shared)


def test_pset_name_in_message_creates_intercommunicator():
    text = run_epsim(
        "run -n 7 --pset app://ocean=0-3 --pset app://air=4-6",
        build_program("examples/set_bridge.c"),
    ).stdout
    assert "app://ocean reaches 3 processes of app://air" in text


def test_sessions_example_lists_psets():
    text = run_epsim("run -n 6 --pset app://air=4,5", build_program("examples/sessions.c")).stdout
    assert "mpi://WORLD has 6" in text and "app://air has 2" in text


def test_five_variants_give_same_checksum():
    variants = ["shared", "comms", "endpoints", "threadcomm", "partitioned"]
    runs = [
        run_epsim("run -N 2 --ppn 1 -t 4", build_program("examples/five_ways.c"), variant)
        for variant in variants
    ]
    runs += [
        run_epsim("run -n 3 -t 3", build_program("examples/stencil.c"), count) for count in "02"
    ]
    assert len({re.match(r"checksum (\d+)", run.stdout)[1] for run in runs}) == 1


def test_runs_without_measured_compute_are_bitwise_reproducible(tmp_path):
    def run_traced(name):
        result = run_epsim_json(
            "run",
            "-N 2 --ppn 2 -t 4 -e 2 --compute none --trace",
            tmp_path / name,
            build_program("examples/message_rate.c"),
            "{endpoints}",
        )
        return result.stdout, result.json, (tmp_path / name).read_bytes()

    assert run_traced("first") == run_traced("second")
