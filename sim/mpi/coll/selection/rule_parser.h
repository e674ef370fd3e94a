/* Parses the properties that hold rules for collectives. */
#pragma once

#include "sim/mpi/coll/selection/rules.h"

/* Returns the rules in `text`, which the caller frees with g_hash_table_unref(). A null `text` has
 * no rules. `error` quotes the invalid rule. */
CollRules *coll_rules_parse(const char *text, GError **error);

/* Appends `rule` of `collective` to `text`, in the syntax that coll_rules_parse() reads. */
void coll_rule_format(GString *text, const struct Collective *collective, const CollRule *rule);
