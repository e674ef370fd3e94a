#include "sim/cli/usage.h"

#include <stdio.h>
#include <string.h>

const CommandUsage main_usage = {
    "epsim",
    0,
    "COMMAND [OPTION...]",
    "Predicts the time and memory of MPI programs with threads, endpoints and sessions",
    "Build the unmodified program with epsim-cc, which replaces mpicc. Each command has a --help,\n"
    "and 'epsim --version' prints the SimGrid version. The exit status is the program's, or\n"
    "123 for a deadlock, 124 for the time limit, 125 for bad input and 128 + N for signal N.",
    "epsim-cc -O2 -fopenmp stencil.c -o stencil && epsim sweep -N 2 ./stencil",
};

const CommandUsage usage_table[] = {
    { "run", COMMAND_RUN, "PROGRAM [ARG...] [: -n N PROGRAM [ARG...]]...",
      "Simulates one run of a program built with epsim-cc",
      "The program writes to standard output, and epsim a summary to standard error. In ARG,\n"
      "{nodes}, {ppn}, {procs}, {threads}, {endpoints}, each --param and arithmetic such as\n"
      "{total/px} are replaced by the run's values. PROGRAM may be a script that starts it.",
      "epsim run -N 2 --ppn 1 -t 16 -e 4 --trace run.paje ./stencil {endpoints}" },
    { "sweep", COMMAND_SWEEP, "PROGRAM [ARG...]", "Simulates many configurations and ranks them",
      "A list (1,2,4) or range (1-4, 0-100:20, 1-64:x2) makes an option an axis, and the points\n"
      "are the cross product of the axes. With only -N, it runs every balanced split of a node.\n"
      "Repeating the command resumes an interrupted sweep.",
      "epsim sweep -N 2 --split 1x16x1/2/4/16,2x8,16x1 --report sweep.html ./stencil {endpoints}" },
    { "project", COMMAND_PROJECT, "--from SWEEP.json | PROGRAM [ARG...]",
      "Predicts time and memory at sizes that are too large to simulate",
      "-N and --param give the targets. With --from, it fits the runs of a sweep over three or "
      "more\n"
      "node counts. With a program, it chooses small runs within a budget, and reduces each "
      "--param\n"
      "that is an integer of at least 8. It names the split to use at each target.",
      "epsim project -N 4096 --split 56x1,4x14 --param n=40 --budget-time 10m ./solver {n*tx}" },
    { "memory", COMMAND_MEMORY, "", "Predicts the memory per node at any scale, without a program",
      "Lists and ranges define axes, as in a sweep. For each configuration it also prints the\n"
      "maximum node count that fits in memory.",
      "epsim memory -N 100,10000 --split 56x1,1x56x1/8/56 --process-bytes 2GiB" },
    { "merge", COMMAND_MERGE, "RESULTS.json...",
      "Merges the shards of a sweep, or single runs, and ranks all points",
      "It reads the files that 'epsim sweep --shard I/N --json FILE' or 'epsim run --json FILE'\n"
      "wrote. Given the results of a complete sweep, it regenerates the table, CSV or report.",
      "epsim merge --report sweep.html shard-*.json" },
    { "platform", 0, "list | show NAME|FILE | import HWLOC.xml -o FILE | properties",
      "Lists, shows and imports platforms",
      "'list' prints the built-in platforms. 'show' prints each value of a platform and its\n"
      "origin. 'import' creates a platform from the XML output of lstopo. 'properties'\n"
      "lists the properties that <prop> and --set accept.",
      "lstopo node.xml && epsim platform import node.xml -o mine.xml" },
    { "calibrate", 0, "OUTPUT... -o FILE [--cores N]", "Fits a platform to measurements",
      "It reads the output of OSU's and Intel's MPI benchmarks, of STREAM, and CSV files with the\n"
      "columns benchmark,nodes,ppn,bytes,t_avg_us. It writes a platform file, and prints the "
      "fit's\n"
      "error, the assumed parameters and the rows that it did not use.",
      "epsim calibrate osu_latency.txt osu_bw.txt osu_mbw_mr-*.txt -o cluster.xml" },
    { 0 },
};

const CommandUsage *usage_find_command(const char *name)
{
    for (const CommandUsage *usage = usage_table; usage->name; usage++)
        if (strcmp(usage->name, name) == 0)
            return usage;
    return nullptr;
}

void usage_print_help(void)
{
    printf("Usage:\n  epsim %s\n\n%s.\n%s\n\nCommands:\n", main_usage.operands, main_usage.summary,
           main_usage.details);
    for (const CommandUsage *usage = usage_table; usage->name; usage++)
        printf("  %-11s%s\n", usage->name, usage->summary);
    printf("\nExample:\n  %s\n", main_usage.example);
}
