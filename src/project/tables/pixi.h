/* pixi's tables: the root of pixi.toml, or [tool.pixi] of pyproject.toml. `pixi` may be NULL. */
#pragma once

#include "project/tables/optionals.h"

/* Offers the environments as optional groups. */
ce_error *ce_pixi_offer(const ce_table_file *file, const ce_data *pixi, ce_optionals *optionals);
/* Adds the chosen environment, and takes the extras and groups that are among its features. */
ce_error *ce_pixi_add(const ce_table_file *file, const ce_data *pixi, ce_optionals *optionals);
