/* A second branch would slow a loop of a few instructions by up to half, and be measured as its
 * work. Such a loop is therefore split into an outer loop that counts, and an inner one with the
 * original instructions, which runs until the loop or the budget ends. */
#pragma once

#include "sim/cc/plugin/rematerializer.h"

struct StripPlan {
    NameMap outer_values; /* the outer loop's value for each PHI result */
    tree induction;       /* the variable of the exit test; null if the loop does not qualify */
    tree first_value;     /* of `induction`, in the first iteration of a strip */
    tree bound, step;
    tree_code comparison;   /* the loop continues while `induction comparison bound` */
    gimple_seq computation; /* defines `first_value` at the start of the outer loop */
};

/* Plans the split if `block` is a whole counted loop without calls. Requires scalar evolutions. */
StripPlan plan_strip_mining(basic_block block);

/* Splits the loop whose PHI nodes are in `header` and whose statements are in `body`, a later
 * block. Subtracts 2^`work_shift` from `budget`, which is not negative, for each iteration of a
 * strip but the first. */
void apply_strip_mining(const StripPlan &plan, basic_block header, basic_block body, tree budget,
                        int work_shift);
