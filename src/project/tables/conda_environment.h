/* What conda's and pixi's files share. */
#pragma once

#include "project/tables/table_file.h"

ce_error *ce_conda_add(const ce_table_file *file, const ce_data *node, const char *spec);
/* A channel such as nvidia/label/cuda-11.8.0 tells the CUDA, where no package does. */
void ce_conda_take_channels(const ce_table_file *file, const ce_data *channels);
/* Drops each conda package that a pip requirement replaces with another version or place. */
void ce_conda_drop_replaced(const ce_table_file *file);
/* The names by which selectors and targets mean the platform, with the narrowest last. */
ce_strs ce_conda_platform_names(const ce_table_file *file);
