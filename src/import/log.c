/* Whose results a log holds, and which of its hosts gave none. */
#include <ctype.h>
#include <string.h>

#include "import/formats.h"
#include "import/labels.h"
#include "import/log_results.h"
#include "util/hostlist.h"
#include "util/units.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NOTE_WIDTH 80

/* The lines under one label. */
typedef struct {
    const char *label;
    const bws_log_line *lines;
    size_t line_count;
    int64_t task; /* -1 where the label is not a number */
    bool has_run;
} source;

typedef struct {
    int tasks, runs;
} host_state;

typedef struct {
    bws_import *import;
    bws_phrase stem;
    BWS_LIST(source) sources;
    BWS_LIST(host_state) hosts; /* by a pooled host's id */
    size_t counted_tasks;       /* of --hosts */
    size_t run_count;           /* of the sources that have run */
    bws_names *shapes;          /* of the labels that have run */
    size_t shape_count;
    bool has_tasks; /* numbered ones that have run */
    bool prints_hosts, was_cancelled;
    BWS_LIST(const char *) idle_tasks, passed_over;
} reader;

const char *bws_import_listed_host(bws_import *import, const char *name)
{
    if (!import->listed_hosts.count) {
        BWS_EACH (host, import->task_hosts)
            bws_strings_add(&import->listed_hosts, *host);
        bws_sort_hosts(&import->listed_hosts);
    }
    ptrdiff_t found = bws_find_listed_host(name, &import->listed_hosts);
    return found < 0 ? NULL : import->listed_hosts.at[found];
}

bws_phrase bws_host_of_file(bws_import *import, const char *path)
{
    const char *slash = strrchr(path, '/');
    bws_phrase stem = bws_phrase_of("%s", slash ? slash + 1 : path);
    const char *listed = bws_import_listed_host(import, stem.text);
    if (listed && !strcmp(listed, stem.text))
        return stem;
    char *dot = strrchr(stem.text, '.');
    if (dot && dot != stem.text && !dot[1 + strspn(dot + 1, LETTERS)])
        *dot = '\0';
    /* What is left after a dot may be a domain, part of one, or a second extension. */
    listed = strchr(stem.text, '.') ? bws_import_listed_host(import, stem.text) : NULL;
    return listed ? bws_phrase_of("%s", listed) : stem;
}

/* Without its digits, so that cn3 is known for a host where cn1 is one. */
static const char *shape_of(reader *in, const char *label)
{
    bws_phrase shape = {""};
    for (size_t used = 0; *label && used + 1 < sizeof shape.text; label++)
        if (!isdigit((unsigned char)*label))
            shape.text[used++] = *label;
        else if (!isdigit((unsigned char)label[1]))
            shape.text[used++] = '#';
    return bws_intern(in->shapes, shape.text);
}

static bool comes_before_banner(const char *line)
{
    return bws_starts_with(line, "---") || bws_starts_with(line, "Double precision appears") ||
           bws_starts_with(line, "Using ");
}

/* What `hostname` printed just before the benchmark began, or NULL. */
static const char *printed_host(const reader *in, const source *from)
{
    const char *text = from->lines->text;
    if (from->lines->kind == BWS_LINE_ABOUT || !isalnum((unsigned char)*text) ||
        !bws_host_name_is_plain(text) || bws_is_landmark(text))
        return NULL;
    if (!from->has_run)
        return in->prints_hosts ? text : NULL;
    const bws_log_line *next = from->lines + 1;
    while (comes_before_banner(next->text))
        next++; /* up to its landmark at most */
    return bws_is_landmark(next->text) || bws_starts_with(next->text, "phase,") ? text : NULL;
}

/* NULL for a task whose host nothing gives. srun names only the hosts of tasks that failed, which
 * would number their devices wrongly, so that counts only for a task with no run. */
static const char *known_host(const reader *in, const source *from)
{
    const bws_strings *task_hosts = &in->import->task_hosts;
    if (from->task < 0)
        return *from->label ? from->label : in->stem.text;
    if (task_hosts->count)
        return (size_t)from->task < task_hosts->count ? task_hosts->at[from->task] : NULL;
    const char *host = printed_host(in, from);
    for (size_t i = 0; !host && i < from->line_count; i++)
        if (!from->has_run || from->lines[i].kind != BWS_LINE_ABOUT)
            host = from->lines[i].host;
    return host;
}

static void list_sources(reader *in, const bws_log_lines *log)
{
    BWS_EACH (line, log->lines) {
        uint64_t task;
        if (line == log->lines.at || line[-1].label != line->label) {
            bool is_task = !bws_parse_count(line->label, 0, UINT32_MAX, &task, NULL);
            BWS_PUSH(in->sources, (source){line->label, line, 0, is_task ? (int64_t)task : -1});
        }
        source *last = &in->sources.at[in->sources.count - 1];
        last->line_count++;
        last->has_run |= bws_is_landmark(line->text);
    }
    BWS_EACH (each, in->sources)
        if (each->has_run) {
            in->run_count++;
            in->has_tasks |= each->task >= 0;
            in->prints_hosts |= each->task >= 0 && printed_host(in, each);
            shape_of(in, each->label);
        }
    in->shape_count = bws_names_count(in->shapes);
}

static host_state *state_of(reader *in, const char *host)
{
    uint32_t id = bws_name_id(bws_intern(in->import->survey->names, host));
    while (in->hosts.count <= id)
        BWS_PUSH(in->hosts, (host_state){0});
    return &in->hosts.at[id];
}

/* A task with no run still has its device, or the next task's figures would go under that name. */
static void count_idle_task(reader *in, const char *host, int64_t task)
{
    host_state *state = state_of(in, host);
    state->tasks++;
    state->runs++;
    if (task >= 0)
        BWS_PUSH(in->idle_tasks,
                 bws_intern(in->shapes, bws_phrase_of("%lld", (long long)task).text));
}

/* Those of --hosts that printed nothing at all. */
static void count_silent_tasks(reader *in, size_t end)
{
    const bws_strings *hosts = &in->import->task_hosts;
    for (; in->counted_tasks < BWS_MIN(end, hosts->count); in->counted_tasks++)
        count_idle_task(in, hosts->at[in->counted_tasks], (int64_t)in->counted_tasks);
}

/* Unlike "Warning:" in the job's own lines. */
static bool is_host_label(reader *in, const source *from)
{
    if (!*from->label || bws_is_launcher_label(from->label))
        return false;
    for (size_t i = 0; i < from->line_count; i++)
        if (from->lines[i].kind == BWS_LINE_ABOUT || from->lines[i].is_in_block ||
            bws_starts_with(from->lines[i].text, "ssh: "))
            return true;
    if (bws_name_id(shape_of(in, from->label)) < in->shape_count)
        return true;
    BWS_PUSH(in->passed_over, from->label);
    return false;
}

static void add_idle(reader *in, const source *from, const char *host)
{
    if (from->task < 0 && !is_host_label(in, from))
        return;
    const bws_log_line *last = &from->lines[from->line_count - 1];
    for (size_t i = 0; i < from->line_count; i++)
        if (from->lines[i].kind != BWS_LINE_ABOUT)
            last = &from->lines[i]; /* its own words say more than an exit code */
    bws_phrase reason = bws_phrase_of("it gave no benchmark result; line %zu of its log says: %s",
                                      last->number, bws_printable(last->text).text);
    count_idle_task(in, host, from->task);
    bws_import_expect(in->import, host, reason.text);
}

/* One MPI program under a launcher's labels: rank 0 prints the sum, and the others nothing. */
static int refuse_sum_over_hosts(reader *in, const char *host, double ranks, bws_error *err)
{
    const bws_strings *listed = &in->import->task_hosts;
    const char *other = NULL;
    for (size_t i = 0; i < listed->count && (double)i < ranks; i++)
        other = bws_same_host(listed->at[i], host) ? other : listed->at[i];
    BWS_EACH (each, in->sources) {
        const char *its =
            each->task > 0 && (double)each->task < ranks ? known_host(in, each) : NULL;
        other = its && !bws_same_host(its, host) ? its : other;
    }
    return other
               ? bws_fail(err,
                          "its figures are a sum over %.0f ranks on several hosts, such as %s and "
                          "%s; run the benchmark on each host alone",
                          ranks, host, other)
               : 0;
}

static bool has_crashed(const source *from)
{
    for (size_t i = 0; i < from->line_count; i++)
        if (bws_reports_crash(from->lines[i].text))
            return true;
    return false;
}

/* `ranks` is set where the source's figures take in the other tasks. */
static int add_run(reader *in, const source *from, const char *host, double *ranks, bws_error *err)
{
    host_state *state = state_of(in, host);
    bws_log log = {.import = in->import,
                   .lines = from->lines,
                   .line_count = from->line_count,
                   .host = bws_intern(in->import->survey->names, host),
                   .task_number = state->tasks++,
                   .host_runs = state->runs,
                   .was_cancelled = in->was_cancelled && !has_crashed(from)};
    size_t first_row = in->import->survey->measurements.count;
    int rc =
        bws_log_is_hpcc(&log) ? bws_log_read_hpcc(&log, err) : bws_log_read_benchmark(&log, err);
    state->runs = log.host_runs;
    if (!rc && bws_log_number_attempts(&log, first_row) && !*from->label &&
        in->import->task_hosts.count > 1 && !bws_import_listed_host(in->import, host))
        return bws_fail(err, "it has several runs, but does not say which of --hosts each is from; "
                             "give each host a file of its name, or each line its host's label");
    if (rc || from->task != 0 || in->run_count > 1 || log.max_ranks <= 1)
        return rc;
    *ranks = log.max_ranks;
    in->counted_tasks = (size_t)BWS_MIN(*ranks, (double)in->import->task_hosts.count);
    return refuse_sum_over_hosts(in, host, *ranks, err);
}

static int read_sources(reader *in, bws_error *err)
{
    const bws_strings *task_hosts = &in->import->task_hosts;
    double ranks = 0;
    BWS_EACH (from, in->sources) {
        if (from->task >= 0 && (double)from->task < ranks)
            continue;
        const char *host = known_host(in, from);
        bool is_unlisted = !host && task_hosts->count;
        if (from->task >= 0 && !from->has_run && (is_unlisted || !in->has_tasks)) {
            BWS_PUSH(in->passed_over, from->label);
            continue;
        }
        if (is_unlisted)
            return bws_fail(err, "line %zu is from task %s, but --hosts names only tasks 0 to %zu",
                            from->lines->number, from->label, task_hosts->count - 1);
        char made_up[sizeof in->stem.text + 32];
        if (!host) {
            host = BWS_FORMAT(made_up, "%s-task%s", in->stem.text, from->label);
            bws_import_note(in->import,
                            "its tasks do not name their hosts, so they are named after "
                            "the file and the task; --hosts gives the real names");
        }
        if (from->task >= 0) {
            count_silent_tasks(in, (size_t)from->task);
            in->counted_tasks = (size_t)from->task + 1;
        }
        if (!from->has_run)
            add_idle(in, from, host);
        else if (add_run(in, from, host, &ranks, err))
            return -1;
    }
    if (in->counted_tasks)
        count_silent_tasks(in, SIZE_MAX);
    return 0;
}

static void note_what_is_left(const reader *in, const bws_log_lines *log)
{
    if (log->unread_table_line)
        bws_import_note(
            in->import,
            "the table at line %zu has other text before its heading, and is passed over",
            log->unread_table_line);
    if (in->idle_tasks.count)
        bws_import_note(
            in->import, "task %s did not start the benchmark",
            bws_hostlist_brief(in->idle_tasks.at, in->idle_tasks.count, NOTE_WIDTH).text);
    if (in->passed_over.count)
        bws_import_note(
            in->import,
            "lines that start with %s hold no result and are passed over; --hosts names the hosts "
            "that must be there",
            bws_hostlist_brief(in->passed_over.at, in->passed_over.count, NOTE_WIDTH).text);
}

int bws_import_benchmark_log(bws_import *import, const char *path, char *text, bool *is_log,
                             bws_error *err)
{
    bws_log_lines log;
    int rc = bws_log_lines_read(&log, text, err);
    reader in = {import, bws_host_of_file(import, path), .shapes = bws_names_create(),
                 .was_cancelled = log.was_cancelled};
    if (!rc)
        list_sources(&in, &log);
    *is_log = rc || in.run_count;
    if (in.run_count && !(rc = read_sources(&in, err)))
        note_what_is_left(&in, &log);
    bws_names_destroy(in.shapes);
    free(in.sources.at);
    free(in.hosts.at);
    free(in.idle_tasks.at);
    free(in.passed_over.at);
    bws_log_lines_free(&log);
    return rc;
}
