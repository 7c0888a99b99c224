/* SHA-256 (FIPS 180-4), in the hexadecimal that sha256sum prints. */
#ifndef BWS_UTIL_SHA256_H
#define BWS_UTIL_SHA256_H

#include <stddef.h>

typedef struct {
    char text[65];
} bws_digest;

bws_digest bws_sha256(const void *data, size_t bytes);
/* Of its first bytes; "" where they cannot all be read. Leaves the file's position alone. */
bws_digest bws_sha256_of_file(int fd, size_t bytes);

#endif
