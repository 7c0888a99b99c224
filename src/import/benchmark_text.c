#include "import/benchmark_text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "util/text.h"

#define DIGITS "0123456789"
#define MAX_DEVICE_DIGITS 4

const char *bws_text_after(const char *text, const char *prefix)
{
    if (strncasecmp(text, prefix, strlen(prefix)) != 0)
        return NULL;
    text += strlen(prefix);
    return text + strspn(text, " \t");
}

static bool holds_any(const char *text, const char *const *words)
{
    while (*words && !strstr(text, *words))
        words++;
    return *words != NULL;
}

#define HOLDS_ANY(text, ...) holds_any(text, (const char *const[]){__VA_ARGS__, NULL})

double bws_unit_at(const char *text)
{
    static const char prefixes[] = "kmgt";
    const char *prefix = *text ? strchr(prefixes, *text | 0x20) : NULL;
    bool is_binary = prefix && bws_text_after(text + 1, "ib");
    return is_binary || (prefix && bws_text_after(text + 1, "b"))
               ? pow(is_binary ? 1024 : 1000, (double)(prefix - prefixes + 1))
               : 0;
}

/* GPU-STREAM is BabelStream's name up to version 3.1. */
bool bws_is_banner(const char *line)
{
    static const char *const names[] = {"BabelStream", "BabelStream Fortran", "GPU-STREAM"};
    return bws_text_after(line, "STREAM version") ||
           bws_find_name(line, names, BWS_COUNT(names)) >= 0;
}

void bws_read_banner(const char *line, bws_setup *setup)
{
    const char *version = line + strcspn(line, DIGITS);
    setup->is_on_cpu = bws_text_after(line, "STREAM") != NULL;
    /* GPU-STREAM and the Fortran port have no kernel_id, so that 0.1.0's baselines match. */
    setup->program = setup->is_on_cpu                  ? "stream"
                     : strcasecmp(line, "BabelStream") ? ""
                                                       : "babelstream";
    BWS_FORMAT(setup->version, "%.*s", (int)BWS_MIN(strspn(version, DIGITS "."), 16), version);
}

static const char *word_size(const char *line)
{
    const char *rest = bws_text_after(line, "This system uses");
    rest = rest ? rest : bws_text_after(line, "Assuming");
    return rest && isdigit((unsigned char)*rest) && strstr(rest, " bytes per ") ? rest : NULL;
}

bool bws_is_word_size(const char *line)
{
    return word_size(line) != NULL;
}

/* "Function  Best Rate MB/s ..." or "function,...,max_mbytes_per_sec,...". */
double bws_heading_unit(const char *line)
{
    if (!bws_text_after(line, "Function"))
        return 0;
    for (const char *c = line + 1; *c; c++)
        if (strchr(" \t(,_", c[-1]) && bws_unit_at(c) > 0)
            return bws_unit_at(c);
    return 0;
}

const char *bws_find_heading(const char *line)
{
    if (!HOLDS_ANY(line, "Min time", "Min (sec)", "function,num_times,"))
        return NULL;
    const char *heading = strcasestr(line, "Function");
    return heading && bws_heading_unit(heading) > 0 ? heading : NULL;
}

bool bws_is_landmark(const char *line)
{
    return bws_is_banner(line) || bws_is_word_size(line) || bws_heading_unit(line) > 0 ||
           bws_starts_with(line, "StarSTREAM_Triad=");
}

bool bws_read_number_after(const char *line, const char *prefix, double *number)
{
    const char *rest = bws_text_after(line, prefix);
    if (rest)
        *number = strtod(rest, NULL);
    return rest != NULL;
}

static bool read_stream_setup(const char *line, bws_setup *setup)
{
    if (word_size(line)) {
        setup->element_bytes = strtod(word_size(line), NULL);
        setup->is_fortran = bws_text_after(line, "Assuming") != NULL;
        setup->is_on_cpu = true;
        return true;
    }
    return bws_read_number_after(line, "Array size =", &setup->elements) ||
           bws_read_number_after(line, "Total Aggregate Array size =", &setup->elements) ||
           bws_read_number_after(line, "Data is distributed across", &setup->ranks) ||
           (setup->is_fortran &&
            bws_read_number_after(line, "Number of processors =", &setup->ranks)) ||
           bws_read_number_after(line, "Each kernel will be executed", &setup->passes) ||
           bws_read_number_after(line, "Each test is run", &setup->passes) ||
           bws_read_number_after(line, "You are running each test", &setup->passes) ||
           bws_read_number_after(line, "Number of Threads =", &setup->threads) ||
           bws_read_number_after(line, "Number of Threads requested =", &setup->threads) ||
           bws_read_number_after(line, "Number of Threads counted =", &setup->threads) ||
           bws_read_number_after(line, "Number of Threads counted for rank 0 =", &setup->threads);
}

/* "Using HIP device NAME", or "CUDA Device 0: "NAME" ..." since version 6. */
static bool read_model(const char *line, bws_setup *setup)
{
    static const char *const starts[] = {
        "Using CUDA device", "Using HIP device", "Using OpenCL device", "Using SYCL device",
        "Using HC device",   "Using L0 device",  "Using GPU HSA device"};
    const char *name = NULL;
    for (size_t i = 0; !name && i < BWS_COUNT(starts); i++)
        name = bws_text_after(line, starts[i]);
    if (name)
        BWS_FORMAT(setup->model, "%s", name + strspn(name, ": "));
    else if (bws_starts_with(line, "CUDA Device ") && (name = strstr(line, ": \"")))
        BWS_FORMAT(setup->model, "%.*s", (int)BWS_MIN(strcspn(name + 3, "\""), 127), name + 3);
    else
        return false;
    setup->is_on_cpu =
        HOLDS_ANY(setup->model, "CPU", "Processor", "Xeon", "EPYC", "cpu-", "pthread-", "Core(TM)",
                  "Ryzen", "Opteron", "Athlon", "POWER", "Neoverse", "Cortex", "A64FX", "ThunderX");
    setup->is_on_gpu = !setup->is_on_cpu;
    setup->may_be_on_cpu = setup->is_on_gpu && HOLDS_ANY(line, "OpenCL device", "SYCL device") &&
                           !HOLDS_ANY(setup->model, "GPU", "Graphics", "NVIDIA", "Tesla", "GeForce",
                                      "Quadro", "Radeon", "Instinct", "gfx", "A100");
    return true;
}

static void read_array_size(const char *text, bws_setup *setup)
{
    char *unit;
    double size = strtod(text, &unit), unit_bytes = bws_unit_at(unit + strspn(unit, " "));
    /* Before version 2 it printed MiB as "MB". */
    if (bws_starts_with(setup->version, "0.") || bws_starts_with(setup->version, "1."))
        unit_bytes = 1 << 20;
    setup->rounded_array_bytes = size * unit_bytes;
}

static bool read_babelstream_setup(const char *line, bws_setup *setup)
{
    const char *rest;
    if ((rest = bws_text_after(line, "Version:")) && setup->program && !*setup->version) {
        BWS_FORMAT(setup->version, "%s", rest);
    } else if ((rest = bws_text_after(line, "Implementation:"))) {
        BWS_FORMAT(setup->implementation, "%s", rest);
        setup->is_on_gpu = HOLDS_ANY(rest, "CUDA", "HIP");
        setup->is_on_cpu = HOLDS_ANY(rest, "Serial", "TBB");
    } else if ((rest = bws_text_after(line, "Precision:"))) {
        setup->element_bytes = HOLDS_ANY(rest, "double", "64")  ? 8
                               : HOLDS_ANY(rest, "float", "32") ? 4
                                                                : 0;
    } else if ((rest = bws_text_after(line, "Array size:"))) {
        read_array_size(rest, setup);
    } else if (bws_starts_with(line, "Running ") && strstr(line, " times in ")) {
        setup->passes = strtod(line + strcspn(line, DIGITS), NULL);
    } else {
        return read_model(line, setup) ||
               bws_read_number_after(line, "Number of elements:", &setup->elements) ||
               bws_read_number_after(line, "Running kernels", &setup->passes);
    }
    return true;
}

bool bws_read_setup(const char *line, bws_setup *setup)
{
    return read_stream_setup(line, setup) || read_babelstream_setup(line, setup);
}

/* The first form is what a script that loops over GPUs prints before each run. */
int bws_read_device_number(const char *line)
{
    const char *rest = bws_text_after(line, "Using device");
    char end = rest ? '\0' : ':';
    rest = rest ? rest + strspn(rest, ": ") : bws_text_after(line, "CUDA Device");
    size_t digits = rest ? strspn(rest, DIGITS) : 0;
    return digits && digits <= MAX_DEVICE_DIGITS && rest[digits] == end
               ? (int)strtol(rest, NULL, 10)
               : -1;
}

static bool reports_failed_validation(const char *line)
{
    return bws_text_after(line, "Failed Validation") || bws_text_after(line, "Validation failed");
}

/* BabelStream's check of Dot's sum fails on rounding alone, and says nothing of the arrays. */
bool bws_reports_wrong_data(const char *line)
{
    return reports_failed_validation(line) && !strcasestr(line, " sum");
}

bool bws_reports_own_failure(const char *line)
{
    return (reports_failed_validation(line) && !bws_reports_wrong_data(line)) ||
           HOLDS_ANY(line, "Invalid device index", "Unrecognized argument", "have enough memory",
                     "std::bad_alloc");
}
