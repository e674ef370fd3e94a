/* Iteration over all processes of a run. */
#pragma once

#include "sim/runtime/process.h"

/* Iterates over every process of `simulation`, ended or not, in order of job and rank. */
#define FOR_EACH_PROCESS(process, simulation)                                                     \
    for (Job **job_ = (Job **)(simulation)->jobs->pdata, **end_ = job_ + (simulation)->jobs->len; \
         job_ < end_; job_++)                                                                     \
        for (Process *process = (*job_)->processes; process < (*job_)->processes + (*job_)->size; \
             process++)
