#include "import/labels.h"

#include <ctype.h>
#include <string.h>

#include "util/text.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "._-"
#define LIST_CHARACTERS NAME_CHARACTERS "[],"
#define MAX_TAG_BYTES 400
#define DEAD_RANK " noticed that process rank "

bool bws_is_launcher_label(const char *label)
{
    static const char *const names[] = {"clush",  "srun",   "slurmstepd", "salloc",
                                        "sbatch", "mpirun", "mpiexec",    "flux-job"};
    return bws_starts_with(label, "pdsh@") || bws_find_name(label, names, BWS_COUNT(names)) >= 0;
}

bool bws_reports_cancellation(const char *line)
{
    return strstr(line, " CANCELLED AT ") || bws_starts_with(line, "srun: Force Terminated") ||
           bws_starts_with(line, "srun: Terminating") || strstr(line, "the job has been aborted") ||
           strstr(line, DEAD_RANK);
}

bool bws_reports_crash(const char *line)
{
    return strstr(line, "Segmentation fault") || strstr(line, "Bus error");
}

/* Reads "cn7" or "cn[1-4] (4)", and returns the length of it all. */
static size_t read_hosts(const char *text, bws_span *hosts)
{
    size_t length = strspn(text, LIST_CHARACTERS);
    *hosts = (bws_span){text, length};
    size_t digits = bws_starts_with(text + length, " (") ? strspn(text + length + 2, DIGITS) : 0;
    return length && digits && text[length + 2 + digits] == ')' ? length + digits + 3 : length;
}

/* Of the "[...]" that ends just before `end`, or NULL. */
static char *bracket_before(const char *text, char *end)
{
    if (end == text || end[-1] != ']')
        return NULL;
    size_t reach = BWS_MIN((size_t)(end - text), MAX_TAG_BYTES);
    return memrchr(end - reach, '[', reach);
}

/* "[JOB,RANK]" or "[JOB,RANK][HOST:PID]", up to `end`. Returns its start, or NULL. */
static char *read_rank(const char *text, char *end, bws_label_parts *label)
{
    char *start = bracket_before(text, end);
    size_t name = start ? strspn(start + 1, NAME_CHARACTERS) : 0;
    if (name && start[1 + name] == ':') {
        if (!bws_starts_with(start + 1, "unknown:"))
            label->host = (bws_span){start + 1, name};
        end = start;
        start = bracket_before(text, end);
    }
    const char *comma = start ? memchr(start, ',', (size_t)(end - start)) : NULL;
    size_t digits = comma ? strspn(comma + 1, DIGITS) : 0;
    if (!digits || comma + digits + 2 != end)
        return NULL;
    label->who = (bws_span){comma + 1, digits};
    return start;
}

/* The first "<stdout>:" or the like, or NULL. */
static char *find_stream(char *text, bws_label_parts *label)
{
    static const char *const streams[] = {"<stdout>:", "<stderr>:", "<stddiag>:"};
    for (; (text = strchr(text, '<')); text++)
        for (size_t i = 0; i < BWS_COUNT(streams); i++)
            if (bws_starts_with(text, streams[i])) {
                *label =
                    (bws_label_parts){.rest = text + strlen(streams[i]), .tag = BWS_TAG_OPEN_MPI};
                return text;
            }
    return NULL;
}

/* "[3] ", whose space may have been trimmed at the end of a line. */
static bool read_mpich_tag(char *text, bws_label_parts *label)
{
    size_t digits = *text == '[' ? strspn(text + 1, DIGITS) : 0;
    if (!digits || text[1 + digits] != ']')
        return false;
    char *end = text + digits + 2;
    if (*end && *end != ' ')
        return false;
    *label =
        (bws_label_parts){{text + 1, digits}, .rest = end + (*end == ' '), .tag = BWS_TAG_MPICH};
    return true;
}

char *bws_find_tag(char *text, bws_tag_style style, bws_label_parts *label)
{
    if (style == BWS_TAG_MPICH) {
        while ((text = strchr(text, '[')) && !read_mpich_tag(text, label))
            text++;
        return text;
    }
    char *stream = style == BWS_TAG_OPEN_MPI ? find_stream(text, label) : NULL;
    return stream ? read_rank(text, stream, label) : NULL;
}

/* "Sat Dec 26 21:24:56 2026", as --timestamp-output prints it, in brackets since Open MPI 5. */
static bool is_time_stamp(const char *text, const char *end)
{
    bool has_brackets = *text == '[';
    text += has_brackets;
    return end - text == 24 + has_brackets && text[13] == ':' && text[16] == ':';
}

static bool read_tag(char *line, bws_label_parts *label)
{
    char *stream = find_stream(line, label);
    if (!stream)
        return false;
    char *start = read_rank(line, stream, label);
    label->tag = start ? BWS_TAG_OPEN_MPI : BWS_NO_TAG;
    return start == line || is_time_stamp(line, start ? start : stream);
}

bool bws_read_label(char *line, bws_label_parts *label)
{
    if (read_tag(line, label) || read_mpich_tag(line, label))
        return true;
    *label = (bws_label_parts){0};
    size_t length = read_hosts(line, &label->who);
    if (!length || line[length] != ':' || isdigit((unsigned char)line[length + 1]))
        return false; /* the last is a time of day */
    label->rest = line + length + 1 + strspn(line + length + 1, " \t");
    return true;
}

/* "HOSTS: ..." */
static bool read_subject(char *text, bws_label_parts *about)
{
    size_t length = read_hosts(text, &about->who);
    about->rest = text + length;
    if (!length || !bws_starts_with(about->rest, ": "))
        return false;
    about->rest += 2;
    return true;
}

/* "cn3: task 2: Killed" or "cn3: tasks 4-5,7: Killed". The list is put in brackets, in place. */
static bool read_tasks(char *text, bws_label_parts *about)
{
    if (!read_subject(text, about) || !bws_starts_with(about->rest, "task"))
        return false;
    char *space = about->rest + 4 + (about->rest[4] == 's');
    size_t length = *space == ' ' ? strspn(space + 1, DIGITS ",-") : 0;
    if (!length || space[1 + length] != ':')
        return false;
    *space = '[';
    space[1 + length] = ']';
    *about = (bws_label_parts){{space, length + 2}, about->who, space + length + 2};
    return true;
}

bool bws_read_launcher_message(char *line, bool is_bare, bws_label_parts *about)
{
    static const char *const failures[] = {"exited with exit code", "command timeout",
                                           "killed by signal", "connect: "};
    *about = (bws_label_parts){0};
    if (bws_starts_with(line, "srun: error: "))
        return read_tasks(line + strlen("srun: error: "), about);
    char *space = strchr(line, ' ');
    if (space && (bws_starts_with(line, "clush: ") || bws_starts_with(line, "pdsh@")))
        line = space + 1;
    else if (!is_bare)
        return false;
    if (read_subject(line, about))
        for (size_t i = 0; i < BWS_COUNT(failures); i++)
            if (strstr(about->rest, failures[i]))
                return true;
    return false;
}

bool bws_read_dead_rank(char *line, bws_label_parts *about)
{
    const char *rank = line + strcspn(line, " ");
    if (!bws_starts_with(rank, DEAD_RANK))
        return false;
    rank += strlen(DEAD_RANK);
    *about = (bws_label_parts){{rank, strspn(rank, DIGITS)}, .rest = line};
    return about->who.length > 0;
}

static bool is_blank(const char *text)
{
    return !text[strspn(text, " \t")];
}

/* clush draws 15 dashes and dshbak 16. The benchmarks' own rules are longer. */
static bool is_block_rule(const char *line)
{
    size_t dashes = strspn(line, "-");
    return (dashes == 15 || dashes == 16) && is_blank(line + dashes);
}

bws_span bws_block_hosts(const char *above, const char *line, const char *below)
{
    bws_span hosts = {0};
    if (!is_block_rule(above) || !is_block_rule(below))
        return hosts;
    if (bws_starts_with(line, "pdsh@"))
        return (bws_span){line, strcspn(line, " \t")};
    return is_blank(line + read_hosts(line, &hosts)) ? hosts : (bws_span){0};
}

/* "cn3 | CHANGED | rc=0 >>" or "cn3 | UNREACHABLE! => {". */
static bws_span ansible_host(const char *line)
{
    size_t length = strspn(line, NAME_CHARACTERS);
    if (!bws_starts_with(line + length, " | "))
        return (bws_span){0};
    const char *status = line + length + 3, *rest = status + strcspn(status, " ");
    bool is_heading = bws_starts_with(rest, " | rc=")
                          ? strstr(rest, " >>") != NULL
                          : bws_starts_with(rest, " => {") || bws_starts_with(rest, " >>");
    return (bws_span){line, is_heading ? length : 0};
}

/* "[3] 10:00:03 [SUCCESS] user@cn3:22", or [FAILURE] with its cause after the host. */
static bws_span pssh_host(const char *line)
{
    const char *status = line + strspn(line, DIGITS "[]:");
    status += *status == ' ' ? 1 + strspn(status + 1, DIGITS ":") : 0;
    if (*line != '[' ||
        (!bws_starts_with(status, " [SUCCESS] ") && !bws_starts_with(status, " [FAILURE] ")))
        return (bws_span){0};
    const char *host = status + strlen(" [SUCCESS] "), *at = memchr(host, '@', strcspn(host, " "));
    host = at ? at + 1 : host;
    return (bws_span){host, strspn(host, NAME_CHARACTERS)};
}

bws_span bws_heading_host(const char *line)
{
    return *line == '[' ? pssh_host(line) : ansible_host(line);
}
