"""C library calls that cannot be simulated end the run with an error that names the call."""

import pytest
from harness import build_program, run_epsim

# Each is rejected before its arguments are read, so the program passes none.
REJECTED_FUNCTIONS = """
    fork _Fork vfork forkpty daemon clone execl execle execlp execv execve execvp execvpe execveat
    fexecve timer_create ualarm killpg pthread_sigqueue sigqueue tgkill signalfd sigsuspend sigwait
    sigwaitinfo sigtimedwait closefrom close_range fcloseall mq_open msgget semget wprintf vwprintf
    putwchar getwchar
""".split()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = tmp_path_factory.mktemp("unsupported") / "calls.c"
    calls = "".join(
        f'void {name}(void); if (strcmp(argv[1], "{name}") == 0) {name}();\n'
        for name in REJECTED_FUNCTIONS
    )
    source.write_text(
        f"int strcmp(const char *, const char *);\nint main(int, char **argv) {{\n{calls}}}"
    )
    return build_program(source, "-fno-builtin")


@pytest.mark.parametrize("name", REJECTED_FUNCTIONS)
def test_unsupported_function_is_rejected_by_name(program, name):
    result = run_epsim("run -n 1", program, name, status=125)
    assert f"rank 0 called {name} at calls.c:" in result.stderr


def test_sleep_on_cpu_time_clock_is_rejected(tmp_path):
    source = tmp_path / "sleep.c"
    source.write_text(
        """
        #include <time.h>
        int main(void) {
            return clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &(struct timespec){ 1 }, NULL);
        }"""
    )
    result = run_epsim("run -n 1", build_program(source), status=125)
    assert "rank 0 called clock_nanosleep at sleep.c:4" in result.stderr
