/* --for PROGRAM: the toolkit and the libraries that a compiled program or library needs. */
#pragma once

#include "features/feature.h"

extern const ce_feature ce_program_feature;
