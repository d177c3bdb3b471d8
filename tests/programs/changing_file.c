/* Preloaded into cudaenv, to answer one reading of a file with other bytes, as a file server or
 * someone who rewrites the file could. Every name of the file is affected.
 *
 * CHANGING_FILE     the file
 * CHANGING_TO       a file of the same size, which holds the other bytes
 * CHANGING_READING  which reading of each byte gets them, from 1
 * CHANGING_LOG      a file that gets the number of times that the most read byte was read */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat watched;
static unsigned char *other;
static atomic_int *readings;
static long chosen;

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        abort();
    return value;
}

__attribute__((constructor)) static void start(void)
{
    unsetenv("LD_PRELOAD");
    FILE *file = fopen(variable("CHANGING_TO"), "re");
    if (!file || stat(variable("CHANGING_FILE"), &watched) != 0)
        abort();
    size_t size = (size_t)watched.st_size;
    chosen = strtol(variable("CHANGING_READING"), NULL, 10);
    other = malloc(size);
    readings = calloc(size, sizeof *readings);
    if (!other || !readings || fread(other, 1, size, file) != size || fclose(file) != 0)
        abort();
}

__attribute__((destructor)) static void report(void)
{
    int most = 0;
    for (off_t i = 0; i < watched.st_size; i++)
        if (readings[i] > most)
            most = readings[i];
    FILE *log_file = fopen(variable("CHANGING_LOG"), "we");
    if (!log_file || fprintf(log_file, "%d\n", most) < 0 || fclose(log_file) != 0)
        abort();
}

static ssize_t answer(int fd, unsigned char *bytes, ssize_t count, off64_t offset)
{
    struct stat status;
    if (count <= 0 || fstat(fd, &status) != 0 || status.st_dev != watched.st_dev ||
        status.st_ino != watched.st_ino)
        return count;
    if (offset < 0)
        offset = lseek(fd, 0, SEEK_CUR) - count;
    for (ssize_t i = 0; i < count; i++)
        if (++readings[offset + i] == chosen)
            bytes[i] = other[offset + i];
    return count;
}

#define NEXT(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
ssize_t read(int fd, void *bytes, size_t size)
{
    return answer(fd, bytes, NEXT(read)(fd, bytes, size), -1);
}

ssize_t pread64(int fd, void *bytes, size_t size, off64_t offset)
{
    return answer(fd, bytes, NEXT(pread64)(fd, bytes, size, offset), offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
