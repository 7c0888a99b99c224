/* The scope at which a staged GPU pass is fenced. */
#ifndef BWSURVEY_SYNC_SCOPE_H
#define BWSURVEY_SYNC_SCOPE_H

#include "bwsurvey/api.h"

typedef enum {
    BWS_SYNC_NONE,        /* not staged */
    BWS_SYNC_CUBE,        /* a block barrier */
    BWS_SYNC_PLANE,       /* a warp barrier */
    BWS_SYNC_STORAGE,     /* a block barrier that also orders global memory */
    BWS_SYNC_PROXY_SHARED /* the fence between shared-memory stores and a bulk asynchronous copy */
} bws_sync_scope;

/* "none", "cube", "plane", "storage" or "proxy-shared"; NULL for any other value. */
BWS_API const char *bws_sync_scope_name(bws_sync_scope scope);

/* Takes the name of a real scope, in any letter case. */
BWS_API int bws_sync_scope_parse(const char *text, bws_sync_scope *scope, bws_error *err);

#endif
