#include "plan/request.h"

#include <math.h>
#include <string.h>

#include "model/device_kind.h"
#include "util/units.h"

int bws_request_set_devices(bws_request *request, const char *list, bws_error *err)
{
    bws_split(list, ',', &request->devices);
    BWS_EACH (name, request->devices) {
        bws_lower(*name);
        if (bws_kind_of_selector(*name) == BWS_KIND_NET ||
            bws_kind_of_device(*name) == BWS_KIND_NET)
            return bws_fail(err, "'%s' is measured by --network", *name);
        if (strcmp(*name, "cpu") != 0 && strcmp(*name, "gpu") != 0 && !bws_kind_of_device(*name))
            return bws_fail(err, "'%s' is not cpu, gpu or a device such as numa0, gpu1 or gpu1.2",
                            *name);
    }
    return 0;
}

bool bws_request_wants(const bws_request *request, bws_device_kind kind, const char *name)
{
    BWS_EACH (item, request->devices) {
        size_t length = strlen(*item);
        if (strcmp(*item, bws_device_kinds[kind].selector) == 0)
            return true;
        /* gpu1 also takes its slices. */
        if (name ? bws_starts_with(name, *item) && (!name[length] || name[length] == '.')
                 : bws_kind_of_device(*item) == kind)
            return true;
    }
    return request->devices.count == 0;
}

int bws_request_add_peak(bws_request *request, const char *text, bws_error *err)
{
    bws_peak peak = {.model = ""};
    const char *equals = strrchr(text, '=');
    if (equals)
        BWS_FORMAT(peak.model, "%.*s", (int)(equals - text), text);
    if (bws_parse_rate(equals ? equals + 1 : text, &peak.bytes_per_s, err))
        return -1;
    if (bws_rate_is_in_bits(equals ? equals + 1 : text))
        return bws_fail(err, "'%s' is in bits; write a memory's peak in bytes, as in GB/s", text);
    if (peak.bytes_per_s <= 0)
        return bws_fail(err, "a peak must be above 0");
    BWS_PUSH(request->peaks, peak);
    return 0;
}

double bws_request_peak(const bws_request *request, const char *model)
{
    /* The longest part of the model's name that matches is the most exact. */
    const bws_peak *best = NULL;
    BWS_EACH (peak, request->peaks)
        if (strcasestr(model, peak->model) && (!best || strlen(peak->model) >= strlen(best->model)))
            best = peak;
    return best ? best->bytes_per_s : NAN;
}

void bws_request_free(bws_request *request)
{
    free(request->probes.at);
    free(request->peaks.at);
    bws_strings_free(&request->devices);
}
