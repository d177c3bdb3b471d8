/* The rows of the source table. src/source/NAME.c defines ce_source_NAME for each. They are listed
 * this low because settings, options and locks name sources too. */
#pragma once

/* Those that `sources` and --source may name, in the default order. */
#define CE_TOOLKIT_SOURCES(X) X(wheels) X(nvidia) X(debs) X(conda)

/* Those that bring only bindings or the user's own files. */
#define CE_OTHER_SOURCES(X) X(python) X(file)

/* Those whose files suit only the machine that chose them, so that no lock may name them. */
#define CE_MACHINE_SOURCES(X) X(debian)

#define CE_LOCKABLE_SOURCES(X) CE_TOOLKIT_SOURCES(X) CE_OTHER_SOURCES(X)
#define CE_SOURCES(X) CE_LOCKABLE_SOURCES(X) CE_MACHINE_SOURCES(X)

/* The names, each followed by "|". */
#define CE_SOURCE_WORD(name) #name "|"
#define CE_TOOLKIT_SOURCE_NAMES CE_TOOLKIT_SOURCES(CE_SOURCE_WORD)
#define CE_LOCKABLE_SOURCE_NAMES CE_LOCKABLE_SOURCES(CE_SOURCE_WORD)
