/* What something other than the user requires of an environment. */
#pragma once

#include "base/str.h"

/* A library that must be in the environment. NULL is no limit. */
typedef struct {
    const char *name;      /* "cudnn", "nccl", "tensorrt"... */
    const char *series;    /* the version must lie in it: "8", "8.0.5" */
    const char *at_least;  /* "8.1" */
    const char *preferred; /* a series to take when it fits */
} ce_library_need;

typedef CE_VEC(ce_library_need) ce_library_needs;

/* What a framework, a binding or a diagnosed program requires. All needs are solved together. */
typedef struct {
    const char *who;          /* "tensorflow 2.4.1", for reasons and conflicts */
    ce_strs toolkits;         /* the major.minor toolkits that serve; empty means any */
    const char *preferred;    /* the one that it was built with */
    const char *preferred_as; /* or why else, as a phrase that follows "CUDA 12.9 is" */
    bool needs_ptx; /* it hands PTX to the driver, which must support the toolkit in full */
    /* With no --profile, the needs' parts replace the default profile; else they add to it. Each
     * is a profile's name, a component's name, or COMPONENT:KIND (see resolve/parts.h), where
     * COMPONENT may be a group: "libraries:dev". A need with none leaves the profile alone. */
    ce_strs parts;
    bool adds_parts; /* its parts never replace the default profile */
    CE_VEC(ce_library_need) libraries;
    /* Libraries among `parts` that it can do without. One that cannot be had is left out with a
     * warning, and has no say in the choice of the toolkit. */
    ce_library_needs recommended;
    bool own_libraries; /* it brings CUDA libraries, which the prefix's must not shadow */
    bool is_optional;   /* `drop` may take its parts and libraries away */
} ce_need;

typedef CE_VEC(ce_need) ce_needs;
