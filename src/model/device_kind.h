/* What each kind of device is. A new kind is a value of bws_device_kind and a row of this table. */
#ifndef BWS_MODEL_DEVICE_KIND_H
#define BWS_MODEL_DEVICE_KIND_H

#include "model/rows.h"

typedef struct {
    const char *name;     /* in the file, and before the number in a device's name */
    const char *selector; /* stands for all of the kind, in --devices and in rules */
    const char *noun;     /* in a sentence; an s makes it plural */
    bool has_cores;       /* of which a job may own only some */
    bool has_instances;   /* which are named as in gpu0.1 */
} bws_kind_description;

extern const bws_kind_description bws_device_kinds[BWS_KINDS];

/* For a name that a user typed; a device's row holds its kind. */
bws_device_kind bws_kind_of_device(const char *name);
/* An RDMA port, such as port0, is of the kind net. */
bool bws_is_port(const char *device);
/* In any case. Unknown where the word is no selector. */
bws_device_kind bws_kind_of_selector(const char *word);

#endif
