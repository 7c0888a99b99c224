#include <inttypes.h>
#include <math.h>

#include "report/show/views.h"
#include "util/json.h"
#include "util/units.h"

#define ONE_WAY_SHARE 0.9

static const char *direction_of(const bws_classification *result)
{
    return isnan(result->backward_share)                ? ""
           : result->backward_share > ONE_WAY_SHARE     ? "backward"
           : result->backward_share < 1 - ONE_WAY_SHARE ? "forward"
                                                        : "both ways";
}

static void json_ceiling(bws_json *json, const bws_ceiling *ceiling)
{
    bws_json_open(json, "ceiling", '{');
    bws_json_text(json, "access", ceiling->probe->access);
    bws_json_count(json, "working_set_bytes", ceiling->probe->working_set_bytes);
    bws_json_text(json, "level", bws_level_names[ceiling->probe->level]);
    bws_json_real(json, "bandwidth_bytes_per_s", ceiling->bytes_per_s);
    bws_json_text(json, "model", ceiling->probe->model);
    bws_json_count(json, "threads", ceiling->probe->threads);
    bws_json_count(json, "devices", (int64_t)ceiling->devices);
    bws_json_bool(json, "same_pattern", ceiling->same_pattern);
    bws_json_bool(json, "same_kind", ceiling->same_kind);
    bws_json_bool(json, "same_level", ceiling->same_level);
    bws_json_close(json, '}');
}

void bws_print_pattern_json(FILE *out, const bws_classification *result, const bws_ceiling *ceiling)
{
    bool known = result->pattern != BWS_PATTERN_UNKNOWN;
    bws_json json = {.out = out};
    bws_json_open(&json, NULL, '{');
    bws_json_text(&json, "pattern", bws_pattern_name(result->pattern));
    bws_json_count(&json, "stride_bytes", result->stride_bytes);
    bws_json_text(&json, "access", known ? bws_access_kind_name(result->kind) : "");
    bws_json_count(&json, "footprint_bytes", result->footprint_bytes);
    bws_json_real(&json, "confidence", result->confidence);
    bws_json_text(&json, "direction", direction_of(result));
    bws_json_count(&json, "streams", result->streams);
    bws_json_real(&json, "store_share", result->store_share);
    bws_json_real(&json, "sequential_share", result->sequential_share);
    bws_json_real(&json, "strided_share", result->strided_share);
    bws_json_real(&json, "random_share", result->random_share);
    bws_json_count(&json, "accesses", result->accesses);
    bws_json_count(&json, "repeated_accesses", result->repeated_accesses);
    bws_json_count(&json, "setup_accesses", result->setup_accesses);
    if (ceiling->probe)
        json_ceiling(&json, ceiling);
    else
        bws_json_text(&json, "ceiling", "");
    bws_json_close(&json, '}');
}

static void print_ceiling(FILE *out, const bws_classification *result, const bws_ceiling *ceiling)
{
    const bws_measurement *probe = ceiling->probe;
    fprintf(out, "ceiling     %s GB/s: %s at %s%s%s\n", bws_gbps_text(ceiling->bytes_per_s).text,
            probe->access, bws_bytes_text(probe->working_set_bytes).text,
            probe->level ? ", level " : "", bws_level_names[probe->level]);
    fprintf(out, "            with all of a device's threads; the median of %zu device%s%s%s\n",
            ceiling->devices, bws_plural(ceiling->devices), *probe->model ? " of " : "",
            bws_printable(probe->model).text);
    if (result->pattern == BWS_PATTERN_MIXED)
        fputs("No probe is mixed, so expect less than this.\n", out);
    else if (!ceiling->same_pattern)
        fprintf(out,
                "The survey has no %s probe, so this is only a rough guide; "
                "'run --profile full' has one.\n",
                bws_pattern_name(result->pattern));
    if (!ceiling->same_kind)
        fprintf(out, "The survey has no such probe of the kind %s.\n",
                bws_access_kind_name(result->kind));
    if (!ceiling->same_level)
        fputs("The trace's data would be in another level of cache or memory than that probe's,\n"
              "so the true ceiling may be far from this one; 'run --access A --size S' measures "
              "it.\n",
              out);
    if (ceiling->other_models)
        fputs("The survey also holds other hardware; --host and --device choose.\n", out);
}

void bws_print_pattern(FILE *out, const bws_classification *result, const bws_ceiling *ceiling)
{
    if (result->pattern == BWS_PATTERN_UNKNOWN) {
        fputs("pattern     unknown: too few different addresses\n", out);
    } else {
        fprintf(out, "pattern     %s (%.0f%% sequential, %.0f%% strided, %.0f%% random)\n",
                bws_pattern_name(result->pattern), 100 * result->sequential_share,
                100 * result->strided_share, 100 * result->random_share);
        if (result->stride_bytes > 0)
            fprintf(out, "stride      %" PRId64 " byte%s, %s, in %" PRId64 " stream%s\n",
                    result->stride_bytes, bws_plural((size_t)result->stride_bytes),
                    direction_of(result), result->streams, bws_plural((size_t)result->streams));
        fprintf(out, "access      %s (%.0f%% stores)\n", bws_access_kind_name(result->kind),
                100 * result->store_share);
        fprintf(out, "confidence  %.2f\n", result->confidence);
    }
    fprintf(out, "footprint   %s\n", bws_bytes_text(result->footprint_bytes).text);
    fprintf(out,
            "accesses    %" PRId64 "; set aside: %" PRId64 " repeated, %" PRId64 " of set-up\n",
            result->accesses, result->repeated_accesses, result->setup_accesses);
    if (ceiling->probe)
        print_ceiling(out, result, ceiling);
}
