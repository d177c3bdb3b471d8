/* What is known while a Dockerfile's instructions are followed. */
#pragma once

#include "project/declared.h"
#include "project/files/shell_words.h"

typedef struct {
    ce_arena *arena;
    const char *path;
    const ce_declared_options *options;
    ce_declared *out;
    ce_shell_variables variables;
    const char *checkout;      /* the root of the repository that the Dockerfile lies in, or NULL */
    const char *folder;        /* the working folder in the image */
    ce_shell_variables copies; /* from a file's name in the image to its path in the project */
    ce_strs clones;            /* the names of folders that hold other repositories */
} ce_docker_build;

/* Notes what an image such as "nvidia/cuda:12.4.1-devel-ubuntu22.04" brings. */
ce_error *ce_docker_base_image(ce_docker_build *build, const char *image, size_t line);
/* Follows the commands of a RUN instruction. */
ce_error *ce_docker_run(ce_docker_build *build, const char *text, size_t line);
/* Notes what a command installs, if it is one of pip's, uv's, conda's or the system's. */
ce_error *ce_docker_install(ce_docker_build *build, const ce_shell_word *words, size_t count);
/* The path in the image of what a command names. */
const char *ce_docker_path(const ce_docker_build *build, const char *name);
