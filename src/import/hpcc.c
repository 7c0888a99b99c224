/* The STREAM results of HPC Challenge. Its tables hold the rate of one rank, so the summary is read
 * in their place: StarSTREAM there is the mean of all ranks, which ran at the same time. */
#include <math.h>
#include <string.h>

#include "import/log_results.h"
#include "util/units.h"

#define BYTES_PER_GB 1e9

typedef struct {
    bws_log *log;
    bws_setup setup;
    bws_execution now;
} reader;

/* Its table is told by a heading in GB/s under STREAM's size of a word, with no banner. */
bool bws_log_is_hpcc(const bws_log *log)
{
    bool has_banner = false, has_word_size = false;
    for (size_t i = 0; i < log->line_count; i++) {
        const char *text = log->lines[i].text;
        has_banner |= bws_is_banner(text);
        has_word_size |= bws_is_word_size(text);
        if (bws_starts_with(text, "StarSTREAM_") || bws_starts_with(text, "Begin of StarSTREAM") ||
            (has_word_size && !has_banner && bws_heading_unit(text) > 0 &&
             strstr(text, "Rate (GB/s)")))
            return true;
    }
    return false;
}

static int refuse_tables(size_t line, bws_error *err)
{
    return bws_fail(
        err,
        "line %zu: HPCC's table gives the rate of one rank, and the summary that counts "
        "the ranks is missing; keep the whole of hpccoutf.txt",
        line);
}

static int read_rate(reader *in, bws_access_kind kind, const char *text, size_t line,
                     bws_error *err)
{
    double rate, ranks = in->setup.ranks, array_bytes = ranks * in->setup.elements * sizeof(double);
    if (*text == '-')
        return bws_fail(err, "HPCC did not run StarSTREAM");
    if (bws_parse_number(text, &rate, err))
        return -1;
    if (!(ranks >= 1 && array_bytes >= 1 && array_bytes < BWS_MAX_ARRAY_BYTES))
        return bws_fail(err, "this is the rate of one rank; keep CommWorldProcs and "
                             "STREAM_VectorSize above it");
    in->now.results[kind].bytes_per_s = round(rate * ranks * BYTES_PER_GB);
    in->now.results[kind].array_bytes = array_bytes;
    in->now.results[kind].line = line;
    in->now.has_results = true;
    if (kind != BWS_TRIAD)
        return 0;
    int rc = bws_log_add_execution(in->log, &in->setup, &in->now, err);
    *in = (reader){in->log};
    return rc;
}

static int read_line(reader *in, const bws_log_line *line, bws_error *err)
{
    const char *text = line->text, *rest;
    in->setup.program = "hpcc";
    in->setup.is_on_cpu = true;
    in->now.device_number = -1;
    if (bws_is_banner(text))
        return bws_fail(err, "another benchmark's output is mixed with HPCC's; put them in "
                             "separate files");
    if (!in->now.start_line && bws_is_landmark(text))
        in->now.start_line = line->number;
    in->now.is_corrupt |= bws_reports_wrong_data(text);
    bws_read_number_after(text, "Each test is run", &in->setup.passes);
    bws_read_number_after(text, "CommWorldProcs=", &in->setup.ranks);
    bws_read_number_after(text, "STREAM_VectorSize=", &in->setup.elements);
    bws_read_number_after(text, "STREAM_Threads=", &in->setup.threads);
    const char *name = bws_text_after(text, "StarSTREAM_");
    for (bws_access_kind kind = BWS_COPY; name && kind <= BWS_TRIAD; kind++)
        if ((rest = bws_text_after(name, bws_access_kind_name(kind))) && *rest == '=')
            return read_rate(in, kind, rest + 1, line->number, err);
    return 0;
}

int bws_log_read_hpcc(bws_log *log, bws_error *err)
{
    reader in = {log};
    for (size_t i = 0; i < log->line_count; i++) {
        if (in.now.start_line && bws_starts_with(log->lines[i].text, "Begin of StarSTREAM"))
            return refuse_tables(in.now.start_line, err);
        if (read_line(&in, &log->lines[i], err))
            return bws_fail_in(err, "line %zu", log->lines[i].number);
    }
    return in.now.start_line ? refuse_tables(in.now.start_line, err) : 0;
}
