#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/units.h"

static int refuse_size(const char *path, size_t max_bytes, bws_error *err)
{
    return bws_fail(err, "%s is over the limit of %s", path,
                    bws_bytes_text((int64_t)max_bytes).text);
}

int bws_read_file(const char *path, size_t max_bytes, bws_buffer *contents, bws_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return bws_fail(err, "cannot read %s: %s", path, strerror(errno));
    struct stat info;
    int rc = !fstat(fd, &info) && S_ISREG(info.st_mode) && (uint64_t)info.st_size > max_bytes
                 ? refuse_size(path, max_bytes, err)
                 : 0;
    char block[1 << 16];
    bws_buffer_add(contents, "", 0);
    for (ssize_t got; !rc && (got = read(fd, block, sizeof block)) != 0;) {
        if (got < 0 && errno != EINTR)
            rc = bws_fail(err, "cannot read %s: %s", path, strerror(errno));
        else if (got > 0 && contents->count + (size_t)got > max_bytes)
            rc = refuse_size(path, max_bytes, err);
        else if (got > 0)
            bws_buffer_add(contents, block, (size_t)got);
    }
    close(fd);
    return rc;
}

/* Never NULL; the caller frees. */
__attribute__((format(printf, 1, 0))) static char *read_kernel_file(const char *path_format,
                                                                    va_list args)
{
    char path[PATH_MAX];
    vsnprintf(path, sizeof path, path_format, args);
    bws_buffer contents = {0};
    bws_read_file(path, BWS_MIB, &contents, NULL);
    return bws_buffer_take(&contents);
}

bws_phrase bws_read_setting(const char *path_format, ...)
{
    va_list args;
    va_start(args, path_format);
    char *contents = read_kernel_file(path_format, args);
    va_end(args);
    contents[strcspn(contents, "\n")] = '\0';
    bws_phrase line = bws_phrase_of("%s", bws_trim(contents));
    free(contents);
    return line;
}

int64_t bws_read_field(const char *key, const char *path_format, ...)
{
    va_list args;
    va_start(args, path_format);
    char *contents = read_kernel_file(path_format, args);
    va_end(args);
    int64_t value = -1;
    const char *found = strstr(contents, key);
    if (found) {
        char *end;
        int64_t number = strtoll(found + strlen(key), &end, 0);
        if (end != found + strlen(key))
            value = number;
    }
    free(contents);
    return value;
}

void bws_fill_standard_descriptors(int flags)
{
    int fd;
    while ((fd = open("/dev/null", flags)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

int bws_write_all(int fd, const void *data, size_t bytes)
{
    for (const char *next = data; bytes;) {
        ssize_t wrote = write(fd, next, bytes);
        if (wrote < 0 && errno != EINTR)
            return -1;
        if (wrote > 0) {
            next += wrote;
            bytes -= (size_t)wrote;
        }
    }
    return 0;
}

typedef struct {
    char final[PATH_MAX], folder[PATH_MAX], temporary[PATH_MAX];
} destination;

/* A file that takes another's place must not be open to more people than that one was. Some file
 * systems have no owners or modes, so failures are passed over. */
static void inherit_access(int fd, const struct stat *old)
{
    mode_t mode = old->st_mode & 0777;
    if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, (uid_t)-1, old->st_gid))
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    fchmod(fd, mode);
}

/* Checks the name, and opens a temporary file beside it. */
static int begin_output(const char *path, bool replace, destination *to, bws_error *err)
{
    if (!*path)
        return bws_fail(err, "the output's name is empty");
    struct stat info;
    int stat_error = lstat(path, &info) ? errno : 0;
    if (stat_error && stat_error != ENOENT)
        return bws_fail(err, "cannot write %s: %s", path, strerror(stat_error));
    if (path[strlen(path) - 1] == '/' ||
        (!stat_error && !stat(path, &info) && !S_ISREG(info.st_mode)))
        return bws_fail(err, "cannot write %s: it is a folder or a device, not a file", path);
    if (!stat_error && !replace)
        return bws_fail(err, "%s exists; choose another name, or add --force to replace it", path);

    /* Through a link to its target, as a shell's > would. */
    if (!realpath(path, to->final))
        BWS_FORMAT(to->final, "%s", path);
    char scratch[PATH_MAX];
    BWS_FORMAT(to->folder, "%s", dirname(BWS_FORMAT(scratch, "%s", to->final)));
    BWS_FORMAT(to->temporary, "%s/.bwsurvey-%d-%llx.tmp", to->folder, (int)getpid(),
               (unsigned long long)bws_wall_ns());
    bool exists = stat(to->final, &info) == 0;
    int fd = open(to->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (fd < 0)
        return bws_fail(err, "cannot write %s: %s", path, strerror(errno));
    if (exists)
        inherit_access(fd, &info);
    return fd;
}

int bws_check_output(const char *path, bool replace, bws_error *err)
{
    destination to;
    int fd = begin_output(path, replace, &to, err);
    if (fd < 0)
        return -1;
    int rc =
        bws_write_all(fd, "", 1) ? bws_fail(err, "cannot write %s: %s", path, strerror(errno)) : 0;
    close(fd);
    unlink(to.temporary);
    return rc;
}

int bws_check_folder(const char *path, bws_error *err)
{
    char inside[PATH_MAX];
    if ((mkdir(path, 0777) && errno != EEXIST) || access(BWS_FORMAT(inside, "%s/.", path), W_OK))
        return bws_fail(err, "cannot write in %s: %s", path, strerror(errno));
    return 0;
}

void bws_sync_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

static int publish(const destination *to, bool replace)
{
    if (!replace) {
        /* link never replaces, even on NFS. Some file systems have no links. */
        if (link(to->temporary, to->final) == 0)
            return 0;
        if (errno == EEXIST || access(to->final, F_OK) == 0) {
            errno = EEXIST;
            return -1;
        }
    }
    return rename(to->temporary, to->final);
}

int bws_write_file(const char *path, const void *data, size_t bytes, bool replace, bws_error *err)
{
    destination to;
    int fd = begin_output(path, replace, &to, err);
    if (fd < 0)
        return -1;
    int problem = bws_write_all(fd, data, bytes) || fsync(fd) ? errno : 0;
    if (close(fd) && !problem)
        problem = errno;
    if (!problem && publish(&to, replace))
        problem = errno;
    unlink(to.temporary);
    if (problem)
        return bws_fail(err, "cannot write %s: %s", path, strerror(problem));
    bws_sync_folder(to.folder);
    return 0;
}
