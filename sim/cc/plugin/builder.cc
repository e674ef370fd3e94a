#include "sim/cc/plugin/builder.h"

#include <attribs.h>

namespace
{

tree declarations; /* a TREE_LIST from identifier to declaration */

const ggc_root_tab roots[] = {
    { &declarations, 1, sizeof(tree), &gt_ggc_mx_tree_node, &gt_pch_nx_tree_node },
    LAST_GGC_ROOT_TAB,
};

tree declare_external(tree_code code, const char *name, tree type)
{
    tree identifier = get_identifier(name);
    if (tree entry = purpose_member(identifier, declarations))
        return TREE_VALUE(entry);
    tree declaration = build_decl(BUILTINS_LOCATION, code, identifier, type);
    DECL_EXTERNAL(declaration) = TREE_PUBLIC(declaration) = DECL_ARTIFICIAL(declaration) = 1;
    DECL_VISIBILITY(declaration) = VISIBILITY_DEFAULT;
    DECL_VISIBILITY_SPECIFIED(declaration) = 1;
    SET_DECL_ASSEMBLER_NAME(declaration, identifier);
    declarations = tree_cons(identifier, declaration, declarations);
    return declaration;
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    constexpr uint64_t FNV_PRIME = 0x100000001b3;
    for (; text && *text; text++)
        hash = (hash ^ static_cast<unsigned char>(*text)) * FNV_PRIME;
    return hash;
}

} // namespace

void register_runtime_declarations(const char *plugin_name)
{
    register_callback(plugin_name, PLUGIN_REGISTER_GGC_ROOTS, nullptr,
                      const_cast<ggc_root_tab *>(roots));
}

tree declare_runtime_function(const char *name, tree function_type)
{
    tree declaration = declare_external(FUNCTION_DECL, name, function_type);
    TREE_NOTHROW(declaration) = 1;
    return declaration;
}

tree build_runtime_field(const char *name, size_t offset_bytes)
{
    constexpr int MAX_FIELD_COUNT = 16;
    tree type = build_array_type_nelts(long_integer_type_node, MAX_FIELD_COUNT);
    tree variable = declare_external(VAR_DECL, name, type);
    TREE_ADDRESSABLE(variable) = 1;
    varpool_node::get_create(variable);
    tree field = build4(ARRAY_REF, long_integer_type_node, variable,
                        size_int(offset_bytes / sizeof(int64_t)), NULL_TREE, NULL_TREE);
    /* Otherwise the optimizer would assume that const and pure functions leave it unchanged. */
    TREE_THIS_VOLATILE(field) = TREE_SIDE_EFFECTS(field) = 1;
    return field;
}

bool is_runtime_field_load(tree value, const char *name)
{
    const gimple *load = TREE_CODE(value) == SSA_NAME ? SSA_NAME_DEF_STMT(value) : nullptr;
    tree base =
        load && gimple_assign_load_p(load) ? get_base_address(gimple_assign_rhs1(load)) : NULL_TREE;
    return base && VAR_P(base) && DECL_NAME(base) == get_identifier(name);
}

tree build_constant_bytes(const std::string &bytes)
{
    tree value = build_string(bytes.size(), bytes.data());
    TREE_TYPE(value) = build_array_type_nelts(long_integer_type_node, bytes.size() / 8);
    TREE_CONSTANT(value) = TREE_READONLY(value) = TREE_STATIC(value) = 1;
    return build1(ADDR_EXPR, const_ptr_type_node, value);
}

basic_block insert_cold_block(basic_block block, gimple *statement, tree_code comparison, tree left,
                              tree right)
{
    edge hot = statement ? split_block(block, statement) : split_block_after_labels(block);
    append_statement(block, gimple_build_cond(comparison, left, right, NULL_TREE, NULL_TREE));
    basic_block cold = create_empty_bb(EXIT_BLOCK_PTR_FOR_FN(cfun)->prev_bb);
    add_bb_to_loop(cold, block->loop_father);
    edge taken = make_edge(block, cold, EDGE_TRUE_VALUE);
    taken->probability = profile_probability::guessed_never();
    cold->count = taken->count();
    hot->flags = EDGE_FALSE_VALUE;
    hot->probability = taken->probability.invert();
    make_single_succ_edge(cold, hot->dest, EDGE_FALLTHRU);
    return cold;
}

void append_statement(basic_block block, gimple *statement)
{
    gimple_stmt_iterator last = gsi_last_bb(block);
    gsi_insert_after(&last, statement, GSI_NEW_STMT);
}

uint64_t compute_site_key(function *function, uint64_t index)
{
    constexpr uint64_t FNV_OFFSET = 0xcbf29ce484222325;
    uint64_t hash = hash_text(FNV_OFFSET, DECL_SOURCE_FILE(function->decl));
    hash = hash_text(hash, IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(function->decl)));
    return hash_text(hash, std::to_string(index).c_str()) | uint64_t{ 1 } << 63;
}

bool is_instrumentable(function *function)
{
    if (lookup_attribute("naked", DECL_ATTRIBUTES(function->decl)))
        return false;
    const auto is_resolver = [](cgraph_node *node, void *) -> bool { return node->ifunc_resolver; };
    return !cgraph_node::get(function->decl)
                ->call_for_symbol_and_aliases(is_resolver, nullptr, true);
}
