/* Whether a GPU is the job's, found without asking CUDA, which hides a GPU that is broken just as
 * it hides one that is someone else's. Where in doubt, it is not the job's. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "topology/gpus.h"
#include "util/files.h"
#include "util/units.h"

#define MAX_MINORS 254 /* the driver's other device files come after them */

const char bws_gpu_is_denied[] = "the job may not open its device file";

/* access() obeys the cgroup's device rules as open() does, and does not wake the GPU. */
static bool may_open(const char *root, int64_t minor)
{
    char path[PATH_MAX];
    return access(BWS_FORMAT(path, "%s/dev/nvidia%d", root, (int)minor), R_OK | W_OK) == 0;
}

static size_t count_device_files(const char *root)
{
    size_t count = 0;
    for (int minor = 0; minor < MAX_MINORS; minor++)
        count += may_open(root, minor);
    return count;
}

/* Which GPU an index means is CUDA's secret, so indexes allow a GPU only if they cover all `count`.
 * CUDA stops reading at the first entry that is not valid. */
static bool is_listed(const char *uuid, size_t count)
{
    const char *visible = getenv(BWS_VISIBLE_GPUS);
    if (!visible)
        return true;
    bws_strings names = {0};
    bws_split(visible, ',', &names);
    bws_cpu_set indexes = {{0}};
    bool named = false;
    BWS_EACH (name, names) {
        uint64_t index;
        if (bws_starts_with(*name, "GPU-") && strlen(*name) > strlen("GPU-"))
            named |= bws_starts_with(uuid, *name);
        else if (count && !bws_parse_count(*name, 0, count - 1, &index, NULL) &&
                 !bws_cpu_set_has(&indexes, (int)index))
            bws_cpu_set_add(&indexes, (int)index);
        else
            break;
    }
    bws_strings_free(&names);
    return named || (count && (size_t)bws_cpu_set_count(&indexes) == count);
}

/* The first word after the key; "" where there is none. */
static bws_phrase word_after(const bws_buffer *text, const char *key)
{
    const char *found = text->at ? strstr(text->at, key) : NULL;
    if (!found)
        return (bws_phrase){""};
    found += strlen(key);
    found += strspn(found, " \t");
    return bws_phrase_of("%.*s", (int)strcspn(found, " \t\n"), found);
}

const char *bws_why_gpu_is_hidden(const char *root, const char *pci_address)
{
    char path[PATH_MAX];
    bws_buffer facts = {0};
    BWS_FORMAT(path, "%s/proc/driver/nvidia/gpus/%s/information", root, pci_address);
    bws_read_file(path, BWS_MIB, &facts, NULL);
    uint64_t minor;
    const char *why = NULL;
    if (bws_parse_count(word_after(&facts, "Device Minor:").text, 0, MAX_MINORS, &minor, NULL))
        why = "the NVIDIA kernel driver does not show it to the job";
    else if (strcmp(word_after(&facts, "GPU Excluded:").text, "Yes") == 0)
        why = "the NVIDIA driver is set to exclude it";
    else if (!may_open(root, (int64_t)minor))
        why = bws_gpu_is_denied;
    else if (!is_listed(word_after(&facts, "GPU UUID:").text, count_device_files(root)))
        why = BWS_VISIBLE_GPUS " may leave it out";
    free(facts.at);
    return why;
}

bool bws_has_every_gpu(const char *root)
{
    bws_gpus on_bus = {0};
    bws_gpus_scan_pci(root, &on_bus);
    size_t count = (size_t)bws_gpus_count_cards(&on_bus, true);
    free(on_bus.at);
    return count_device_files(root) >= count && is_listed("", count);
}
