#include "model/device_kind.h"

#include <string.h>
#include <strings.h>

#include "model/columns.h"
#include "util/text.h"

#define KINDS(X)                                                                                   \
    X(UNKNOWN, "", "", "device")                                                                   \
    X(NUMA, "numa", "cpu", "NUMA domain", .has_cores = true)                                       \
    X(GPU, "gpu", "gpu", "GPU", .has_instances = true)                                             \
    X(NET, "net", "net", "network link")

#define DESCRIPTION(id, ...) [BWS_KIND_##id] = {__VA_ARGS__},
#define NAME(id, name, ...) [BWS_KIND_##id] = (name),
const bws_kind_description bws_device_kinds[] = {KINDS(DESCRIPTION)};
const char *const bws_device_kind_names[] = {KINDS(NAME)};

/* What follows a number with no leading zero, or NULL. */
static const char *after_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits && digits < 8 && (digits == 1 || *text != '0') ? text + digits : NULL;
}

bool bws_is_port(const char *device)
{
    const char *rest =
        bws_starts_with(device, "port") ? after_number(device + strlen("port")) : NULL;
    return rest && !*rest;
}

bws_device_kind bws_kind_of_device(const char *name)
{
    if (bws_is_port(name))
        return BWS_KIND_NET;
    for (bws_device_kind kind = BWS_KIND_UNKNOWN + 1; kind < BWS_KINDS; kind++) {
        const bws_kind_description *each = &bws_device_kinds[kind];
        const char *rest =
            bws_starts_with(name, each->name) ? after_number(name + strlen(each->name)) : NULL;
        if (rest && each->has_instances && *rest == '.')
            rest = after_number(rest + 1);
        if (rest && !*rest)
            return kind;
    }
    return BWS_KIND_UNKNOWN;
}

bws_device_kind bws_kind_of_selector(const char *word)
{
    bws_device_kind kind = BWS_KINDS - 1;
    while (kind && strcasecmp(word, bws_device_kinds[kind].selector) != 0)
        kind--;
    return kind;
}
