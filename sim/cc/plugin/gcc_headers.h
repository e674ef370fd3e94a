/* GCC's internal headers, which compile only in this order. */
#pragma once

// clang-format off
#define INCLUDE_ALGORITHM
#define INCLUDE_MAP
#define INCLUDE_STRING
#define INCLUDE_VECTOR
#include <gcc-plugin.h>
#include <backend.h>
#include <tree.h>
#include <gimple.h>
#include <tree-pass.h>
#include <context.h>
#include <ssa.h>
#include <cgraph.h>
#include <diagnostic-core.h>
#include <fold-const.h>
#include <stor-layout.h>
#include <cfganal.h>
#include <cfgloop.h>
#include <gimple-iterator.h>
#include <gimple-fold.h>
#include <gimplify.h>
#include <gimplify-me.h>
#include <internal-fn.h>
#include <tree-cfg.h>
#include <tree-dfa.h>
#include <tree-eh.h>
#include <tree-inline.h>
#include <tree-into-ssa.h>
#include <tree-scalar-evolution.h>
#include <tree-ssa-address.h>
#include <tree-ssa-loop.h>
#include <tree-ssa-loop-ivopts.h>
// clang-format on
