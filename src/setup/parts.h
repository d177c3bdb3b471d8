/* What the files of src/setup share. */
#pragma once

#include "setup/setup.h"

/* The project as it reads for one Python. */
typedef struct {
    ce_declared project;
    ce_wants wants;
} ce_setup_reading;

/* reading.c. Reads cudaenv.toml, .cuda-version and cudaenv.lock into the toolkit's request. */
ce_error *ce_setup_read_own_files(ce_ctx *ctx, ce_setup *setup, bool with_lock);
/* Reads the project's files and chooses its frameworks' builds. `python` may be NULL. */
ce_error *ce_setup_read(ce_ctx *ctx, const ce_setup *setup, const char *python,
                        ce_setup_reading *out);

ce_package_input ce_setup_package_input(const ce_setup *setup);

/* choose_python.c. Fills in the project, the wants and the virtual environment's base or action. */
ce_error *ce_setup_choose_python(ce_ctx *ctx, ce_setup *setup);

/* toolkit.c. */
/* The chosen builds, as --for takes them. `all_kept` says that each is installed already. */
ce_strs ce_setup_framework_targets(ce_arena *arena, const ce_setup *setup, bool *all_kept);
ce_error *ce_setup_plan_toolkit(ce_ctx *ctx, ce_setup *setup);
/* What to install for the frameworks that the virtual environment holds by now. */
ce_request ce_setup_toolkit_request(ce_arena *arena, const ce_setup *setup);
ce_error *ce_setup_give_toolkit(ce_ctx *ctx, ce_setup *setup);

/* install_packages.c. All but the extensions. It may find more of those. */
ce_error *ce_setup_install_packages(ce_ctx *ctx, ce_setup *setup);
/* settle.c. Replaces any installed framework that will not use these GPUs by one that will. */
ce_error *ce_setup_settle_frameworks(ce_ctx *ctx, ce_setup *setup);

/* own_packages.c. The extensions, and then the project's own folders. */
ce_error *ce_setup_install_rest(ce_ctx *ctx, ce_setup *setup, bool with_folders);
ce_error *ce_setup_add_extension(ce_ctx *ctx, const ce_setup *setup, const ce_required *package,
                                 bool *changed);
/* The step that stands for the last part of that, if there is one. */
ce_steps ce_setup_folder_steps(ce_ctx *ctx, const ce_setup *setup);

/* prove.c. */
/* Changes with the packages, the toolkit and the machine. */
const char *ce_setup_proof_hash(ce_ctx *ctx, const ce_setup *setup);
ce_error *ce_setup_prove(ce_ctx *ctx, const ce_setup *setup, ce_strs *proven);
