#include "doctor/tested_install.h"

#include "doctor/selftest/selftest.h"
#include "ops/python.h"

static void check_imports(ce_ctx *ctx, const ce_env *env)
{
    ce_error *err = ce_python_check_imports(ctx, env);
    if (err && err->hint)
        ce_warn(ctx, "%s; %s", err->message, err->hint);
    else if (err)
        ce_warn(ctx, "%s", err->message);
    ce_error_free(err);
}

ce_error *ce_install_and_test(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                              const ce_python *python, ce_applied *out)
{
    CE_TRY(ce_install(ctx, request, machines, out));
    if (python)
        CE_TRY(ce_python_link(ctx, &out->env, python));
    bool has_real_driver = !machines.at[0].file && machines.at[0].driver == CE_DRIVER_PRESENT;
    if (out->changed && has_real_driver) {
        ce_quick_test(ctx, &out->env, machines);
        check_imports(ctx, &out->env);
    }
    return NULL;
}
