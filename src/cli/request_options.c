#include "cli/request_options.h"
#include "config/source_list.h"
#include "features/python/wants.h"

const ce_option ce_request_options[] = {
    {.name = "name",
     .value = "NAME",
     .help = "Name the environment; the default is its major.minor version",
     .complete = CE_COMPLETE_ENV,
     .letter = 'n'},
    {.name = "profile",
     .value = "PROFILE",
     .help = "How much to take",
     .choices = "minimal|runtime|default|full"},
    {.name = "with",
     .value = "NAME[=VERSION]",
     .help = "Add a library, a component, a Python binding, gcc or compat; may repeat",
     .complete = CE_COMPLETE_PART,
     .repeats = true},
    {.name = "without",
     .value = "NAME",
     .help = "Leave one out; may repeat",
     .complete = CE_COMPLETE_PART,
     .repeats = true},
    {.name = "for",
     .value = "TARGET",
     .help = "Take what a framework or a program needs: a requirement, a virtual environment, a "
             "project's file or folder, a wheel or a compiled program; may repeat",
     .complete = CE_COMPLETE_TARGET,
     .repeats = true},
    {.name = "python",
     .value = "PATH",
     .help = "The interpreter that bindings are for",
     .complete = CE_COMPLETE_FILE},
    {.name = "source",
     .value = "SOURCE",
     .help = "Use only this source",
     .choices = CE_TOOLKIT_SOURCE_NAMES},
    {.name = "from",
     .value = "FILE",
     .help = "Use an installer or a library's archive that you have; may repeat",
     .complete = CE_COMPLETE_FILE,
     .repeats = true},
    {.name = "arch",
     .value = "LIST",
     .help = "Build for these compute capabilities, such as 8.6,9.0",
     .repeats = true},
    {.name = "allow-unverified", .help = "Accept a download that has no known hash"},
    {.name = "force",
     .help = "Go on although the machine cannot run it or the disk seems full; link an environment "
             "anew"},
    {0},
};

/* Each value may be a list, in any case. */
static ce_strs list_of(const ce_cli *cli, const char *option)
{
    const char *all = ce_lower(cli->arena, ce_join(cli->arena, ce_values(cli, option), ","));
    return ce_split(cli->arena, all, ",; ");
}

ce_request ce_request_from_cli(const ce_cli *cli)
{
    ce_additions with = {0};
    ce_additions_read(cli->arena, ce_values(cli, "with"), &with);
    ce_request request = {
        .version = ce_arg(cli, 0),
        .name = ce_value(cli, "name"),
        .profile = ce_value(cli, "profile"),
        .source = ce_value(cli, "source"),
        .with = with,
        .without = list_of(cli, "without"),
        .arch = list_of(cli, "arch"),
        .targets = ce_values(cli, "for"),
        .python = ce_value(cli, "python"),
        .from = ce_values(cli, "from"),
        .allow_unverified = ce_flag(cli, "allow-unverified"),
        .force = ce_flag(cli, "force"),
    };
    ce_request_anchor(cli->arena, &request);
    return request;
}
