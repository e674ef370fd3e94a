/* Copies the statements of a basic block that compute a value, so that they can run at its start.
 */
#pragma once

#include "sim/cc/plugin/gcc_headers.h"

using NameMap = std::map<tree, tree>;

class Rematerializer
{
  public:
    /* Copies are appended to `output`. They use `phi_values` for the PHI results that it maps. */
    Rematerializer(basic_block source_block, const NameMap &phi_values, gimple_seq *output)
        : block(source_block), sequence(output), copies(phi_values)
    {
    }

    /* Returns `expression` in terms of copies, or null if that is impossible. */
    tree copy_expression(tree expression);

  private:
    basic_block block;
    gimple_seq *sequence;
    NameMap copies;
    int depth = 0;

    static tree replace_name(tree *operand, int *, void *data);
    tree copy_name(tree name);
};
