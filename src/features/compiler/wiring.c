#include "features/compiler/wiring.h"

#include "base/embedded.h"
#include "base/path.h"
#include "base/version.h"
#include "machine/compilers.h"
#include "platform/os.h"
#include "shell/shell.h"

static void put_script(ce_tree *tree, const char *path, const char *text)
{
    ce_tree_put(tree, (ce_node){.path = path, .text = text, .executable = true});
}

/* A launcher puts the compiler on nvcc's PATH and leaves the user's alone. nvcc.profile cannot do
 * it: nvcc asks `gcc` for its version before it applies the profile, and would then parse one
 * compiler's headers in another's dialect. -ccbin in a variable fails on spaces. */
static void wrap_nvcc(ce_tree *tree)
{
    const ce_node *found = ce_tree_get(tree, "bin/nvcc");
    if (!found)
        return;
    ce_node real = *found;
    real.path = "bin/nvcc.real";
    ce_tree_put(tree, real);
    put_script(tree, "bin/nvcc", ce_embedded("features/compiler/templates/nvcc.sh"));
}

static const char *forwarder(ce_arena *arena, const char *program)
{
    return ce_format(arena, "#!/bin/sh\n# Written by cudaenv.\nexec %s \"$@\"\n",
                     ce_sh.quote(arena, program));
}

void ce_wire_system_compiler(ce_arena *arena, const ce_compiler *compiler, ce_tree *tree)
{
    const char *c_driver = ce_compiler_c_driver(arena, compiler);
    put_script(tree, CE_HOST_BIN "/gcc", forwarder(arena, c_driver ? c_driver : compiler->path));
    put_script(tree, CE_HOST_BIN "/g++", forwarder(arena, compiler->path));
    put_script(tree, "bin/" CE_HOST_CXX, forwarder(arena, compiler->path));
    wrap_nvcc(tree);
}

/* What the machine's own gcc builds against. NULL when it has none. */
typedef struct {
    ce_arena *arena;
    const char *gcc;
    const char *libc_folder; /* holds crt1.o */
    const char *multiarch;   /* "x86_64-linux-gnu" on Debian */
    bool newer;              /* than the managed compiler, so that its libstdc++ serves both */
} system_libraries;

static const char *ask(const system_libraries *system, const char *question)
{
    return system->gcc
               ? ce_compiler_ask(system->arena, CE_STRS(system->arena, system->gcc, question))
               : "";
}

/* A file that it links with, when that is part of the system rather than of a toolchain. */
static const char *system_file(const system_libraries *system, const char *name)
{
    const char *answer = ask(system, ce_format(system->arena, "-print-file-name=%s", name));
    if (!ce_os_is_absolute(answer))
        return NULL;
    const char *folder = ce_os_realpath(system->arena, ce_path_parent(system->arena, answer));
    bool plain = folder && !strpbrk(folder, " \t\"\\%") &&
                 (ce_starts_with(folder, "/usr/lib") || ce_starts_with(folder, "/lib"));
    return plain ? ce_path(system->arena, folder, name) : NULL;
}

static system_libraries find_system_libraries(ce_arena *arena, const char *version)
{
    system_libraries system = {.arena = arena, .gcc = ce_os_which(arena, "gcc", "/usr/bin")};
    const char *start = system_file(&system, "crt1.o");
    if (!start)
        return system;
    system.libc_folder = ce_path_parent(arena, start);
    system.multiarch = ask(&system, "-print-multiarch");
    system.newer = ce_version_part(ask(&system, "-dumpversion"), 0) >= ce_version_part(version, 0);
    return system;
}

/* A linker script can lead outside the prefix, where a link may not. */
static void lead_to(ce_tree *tree, const char *path, const char *library)
{
    if (library)
        ce_tree_put(tree, (ce_node){.path = path,
                                    .text = ce_format(tree->index.arena, "INPUT(%s)\n", library)});
}

static const char *find_path(const ce_tree *tree, const char *pattern)
{
    for (size_t i = 0; i < tree->nodes.len; i++)
        if (ce_glob(pattern, tree->nodes.at[i].path))
            return tree->nodes.at[i].path;
    return NULL;
}

/* conda-forge's specs give every program a run path in the package builder's folder. Programs
 * need one only when the system's libstdc++ is too old for them. */
static ce_error *patch_specs(const system_libraries *system, const char *path, ce_tree *tree)
{
    ce_arena *arena = system->arena;
    char *text = NULL;
    CE_TRY(ce_node_text(arena, ce_tree_get(tree, path), &text));
    const char *option = strstr(text, "-rpath /");
    if (!option)
        return NULL;
    const char *end = option + strlen("-rpath ");
    end += strcspn(end, " }\n");
    ce_buf specs = {.arena = arena};
    ce_buf_add_bytes(&specs, text, (size_t)(option - text));
    if (!system->newer)
        ce_buf_add(&specs, " -rpath %:getenv(CUDAENV_GCC /lib)");
    if (system->libc_folder)
        ce_buf_format(&specs, " -rpath-link %s", system->libc_folder);
    ce_buf_add(&specs, end);
    ce_tree_put(tree, (ce_node){.path = path, .text = ce_buf_text(&specs)});
    return NULL;
}

/* With the machine's own C library it finds the machine's other libraries too, and what it builds
 * links with what the machine's g++ builds. Without one it uses the sysroot that came with it. */
static const char *system_flags(const system_libraries *system)
{
    ce_arena *arena = system->arena;
    if (!system->libc_folder)
        return "";
    const char *headers = ce_path(arena, "/usr/include", system->multiarch);
    return ce_format(arena, "--sysroot=/ -B%s -idirafter %s",
                     ce_sh.quote(arena, system->libc_folder), ce_sh.quote(arena, headers));
}

/* The compiler's private folder links to shared libraries that the system has already. */
static void use_system_runtimes(const system_libraries *system, const char *private_folder,
                                ce_tree *tree)
{
    static const char *const runtimes[][2] = {{"libstdc++.so", "libstdc++.so.6"},
                                              {"libgcc_s.so", "libgcc_s.so.1"},
                                              {"libgomp.so", "libgomp.so.1"},
                                              {"libatomic.so", "libatomic.so.1"},
                                              {"libquadmath.so", "libquadmath.so.0"}};
    for (size_t i = 0; i < CE_COUNT(runtimes); i++)
        lead_to(tree, ce_path(system->arena, private_folder, runtimes[i][0]),
                system_file(system, runtimes[i][1]));
}

static const char *launcher(ce_arena *arena, const char *root, const char *program,
                            const char *flags)
{
    const char *text =
        ce_replace(arena, ce_embedded("features/compiler/templates/managed.sh"), "@ROOT@", root);
    text = ce_replace(arena, text, "@PROGRAM@", ce_sh.quote(arena, program));
    return ce_replace(arena, text, "@FLAGS@", flags);
}

/* gcc, cc1plus and the linker follow links to their own files, and then look beside those for what
 * other packages supply. */
static void keep_programs_in_place(ce_tree *tree)
{
    for (size_t i = 0; i < tree->nodes.len; i++) {
        ce_node *node = &tree->nodes.at[i];
        const char *name = ce_path_name(node->path);
        if (node->member && node->member->executable && ce_path_below(node->path, CE_HOST_ROOT))
            node->own_path = !ce_ends_with(name, ".so") && !strstr(name, ".so.");
    }
}

ce_error *ce_wire_managed_compiler(ce_arena *arena, const char *version, bool here, ce_tree *tree)
{
    const char *conda = find_path(tree, CE_HOST_ROOT "/bin/*-conda-linux-gnu-g++");
    const char *gxx = conda ? conda : find_path(tree, CE_HOST_ROOT "/usr/bin/g++-*");
    const char *start = find_path(tree, CE_HOST_ROOT "*/lib/gcc/*/crtbegin.o");
    if (!gxx || !start)
        return ce_hint(ce_fail(CE_BAD_ARCHIVE, "the packages of g++ %s hold no compiler", version),
                       "install with `--without gcc`, and report this");
    keep_programs_in_place(tree);
    const char *private_folder = ce_path_parent(arena, start);
    const char *specs = ce_path(arena, private_folder, "specs");
    system_libraries system =
        here ? find_system_libraries(arena, version) : (system_libraries){.arena = arena};
    if (system.newer || !conda)
        use_system_runtimes(&system, private_folder, tree);
    if (conda && ce_tree_get(tree, specs))
        CE_TRY(patch_specs(&system, specs, tree));
    const char *flags = conda ? system_flags(&system) : "";
    const char *program = ce_path_below(gxx, CE_HOST_ROOT);
    put_script(tree, CE_HOST_BIN "/gcc",
               launcher(arena, "../gcc", ce_replace(arena, program, "g++", "gcc"), flags));
    put_script(tree, CE_HOST_BIN "/g++", launcher(arena, "../gcc", program, flags));
    put_script(tree, "bin/" CE_HOST_CXX, launcher(arena, "../" CE_HOST_ROOT, program, flags));
    wrap_nvcc(tree);
    return NULL;
}

void ce_add_arch_variables(ce_arena *arena, ce_env *env)
{
    const ce_plan *plan = &env->plan;
    ce_strs numbers = {0};
    for (size_t i = 0; i < plan->arch.len; i++) {
        /* To CMake, a bare number is machine code and PTX. */
        const char *number = ce_replace(arena, plan->arch.at[i], ".", "");
        CE_PUSH(arena, numbers,
                ce_ends_with(number, "+PTX") ? ce_replace(arena, number, "+PTX", "")
                                             : ce_format(arena, "%s-real", number));
    }
    if (!numbers.len)
        return;
    ce_variables_add(arena, &env->variables,
                     (ce_variable){.name = "CUDAARCHS",
                                   .value = ce_join(arena, numbers, ";"),
                                   .action = CE_VARIABLE_DEFAULT});
    ce_variables_add(arena, &env->variables,
                     (ce_variable){.name = "TORCH_CUDA_ARCH_LIST",
                                   .value = ce_join(arena, plan->arch, ";"),
                                   .action = CE_VARIABLE_DEFAULT});
}
