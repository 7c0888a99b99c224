/* Reading and writing whole files. */
#ifndef BWS_UTIL_FILES_H
#define BWS_UTIL_FILES_H

#include <stdint.h>

#include "util/text.h"

/* Appends the contents. Refuses more than `max_bytes`. */
int bws_read_file(const char *path, size_t max_bytes, bws_buffer *contents, bws_error *err);

/* The trimmed first line of a /proc or /sys file; "" where it cannot be read. */
bws_phrase bws_read_setting(const char *path_format, ...) BWS_PRINTF(1);

/* The number after `key` in such a file, where "" takes the first one; -1 where there is none. */
int64_t bws_read_field(const char *key, const char *path_format, ...) BWS_PRINTF(2);

/* Opens /dev/null with `flags` in place of each standard descriptor that is closed. Otherwise the
 * next file or socket would take its number, and receive what is printed. */
void bws_fill_standard_descriptors(int flags);

/* Sets errno on failure. */
int bws_write_all(int fd, const void *data, size_t bytes);

/* Whether bws_write_file would be allowed to put a file there. Leaves nothing behind. */
int bws_check_output(const char *path, bool replace, bws_error *err);

/* Makes the folder if need be, and checks that files can be written in it. */
int bws_check_folder(const char *path, bws_error *err);

/* Makes the names of new files in it survive a power cut, where the file system can. */
void bws_sync_folder(const char *path);

/* The file appears whole and synced, or not at all. Without `replace`, never over another;
 * with it, the file keeps the mode of the one that it replaces. */
int bws_write_file(const char *path, const void *data, size_t bytes, bool replace, bws_error *err);

#endif
