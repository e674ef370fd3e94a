/* The GCC plugin that the compiler wrappers load. Its passes run after the last GIMPLE
 * optimization, so they do not change how a program is inlined, unrolled or vectorized. */
#include "sim/cc/plugin/polling/polling_pass.h"
#include "sim/cc/plugin/work_pass.h"

#include <plugin-version.h>

[[gnu::visibility("default")]] int plugin_is_GPL_compatible;

namespace
{

const pass_data instrumentation_pass_data = {
    .type = GIMPLE_PASS,
    .name = "epsim",
    .optinfo_flags = OPTGROUP_NONE,
    .tv_id = TV_NONE,
    .properties_required = PROP_ssa | PROP_cfg,
    .properties_provided = 0,
    .properties_destroyed = 0,
    .todo_flags_start = 0,
    .todo_flags_finish = 0,
};

struct InstrumentationPass : gimple_opt_pass {
    InstrumentationPass() : gimple_opt_pass(instrumentation_pass_data, g)
    {
    }

    unsigned execute(function *function) override
    {
        if (!is_instrumentable(function))
            return 0;
        insert_polling_checks(function);
        insert_work_counters(function);
        return TODO_cleanup_cfg;
    }
};

} // namespace

[[gnu::visibility("default")]] int plugin_init(plugin_name_args *plugin,
                                               plugin_gcc_version *version)
{
    if (strcmp(version->basever, gcc_version.basever) != 0) {
        error("epsim was built for GCC %s, but this is GCC %s; rebuild epsim with this compiler",
              gcc_version.basever, version->basever);
        return 1;
    }
    register_pass_info position = { .pass = new InstrumentationPass,
                                    .reference_pass_name = "optimized",
                                    .ref_pass_instance_number = 1,
                                    .pos_op = PASS_POS_INSERT_BEFORE };
    register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &position);
    register_runtime_declarations(plugin->base_name);
    return 0;
}
