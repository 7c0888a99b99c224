#include "util/hostlist.h"

#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS ", \t\r\n"
#define MAX_DIGITS 18

typedef struct {
    uint64_t first, last;
    int width;
} range;

/* Reads "7" or "01-04" and returns the ',' or ']' after it, or NULL. */
static const char *read_range(const char *text, range *out)
{
    size_t digits = strspn(text, DIGITS);
    out->width = (int)digits;
    out->first = out->last = strtoull(text, NULL, 10);
    text += digits;
    if (digits && digits <= MAX_DIGITS && *text == '-') {
        digits = strspn(++text, DIGITS);
        out->last = strtoull(text, NULL, 10);
        text += digits;
    }
    bool valid = digits && digits <= MAX_DIGITS && out->first <= out->last;
    return valid && (*text == ',' || *text == ']') ? text : NULL;
}

/* Checks one pattern and counts its hosts. Returns its end, or NULL. */
static const char *measure_pattern(const char *text, double *hosts, bws_error *err)
{
    size_t longest_name = 0;
    for (*hosts = 1; *text && !strchr(SEPARATORS, *text); text++) {
        if (*text == ']')
            return bws_error_set(err, "a ']' has no '['"), NULL;
        if (*text != '[') {
            longest_name++;
            continue;
        }
        double choices = 0;
        size_t widest = 0;
        do {
            range numbers;
            text = read_range(text + 1, &numbers);
            if (!text)
                return bws_error_set(err, "brackets must hold rising ranges, such as [01-04,07]"),
                       NULL;
            choices += (double)(numbers.last - numbers.first + 1);
            size_t width = strlen(bws_phrase_of("%0*" PRIu64, numbers.width, numbers.last).text);
            widest = BWS_MAX(widest, width);
        } while (*text == ',');
        *hosts *= choices;
        longest_name += widest;
    }
    if (longest_name > BWS_MAX_HOST_NAME)
        return bws_error_set(err, "a name is over %d characters", BWS_MAX_HOST_NAME), NULL;
    return text;
}

static void expand_pattern(const char *text, const char *end, char name[BWS_MAX_HOST_NAME + 1],
                           size_t used, bws_strings *hosts)
{
    for (; text < end && *text != '['; text++)
        name[used++] = *text;
    name[used] = '\0';
    if (text == end) {
        bws_strings_add(hosts, name);
        return;
    }
    const char *after = strchr(text, ']') + 1;
    for (range numbers; *text != ']';) {
        text = read_range(text + 1, &numbers);
        for (uint64_t n = numbers.first; n <= numbers.last; n++) {
            bws_format(name + used, BWS_MAX_HOST_NAME + 1 - used, "%0*" PRIu64, numbers.width, n);
            expand_pattern(after, end, name, strlen(name), hosts);
        }
    }
}

/* With no `hosts`, only checks. */
static int walk(const char *list, bws_strings *hosts, bws_error *err)
{
    double total = 0, count;
    for (const char *text = list, *end; *(text += strspn(text, SEPARATORS)); text = end) {
        end = measure_pattern(text, &count, err);
        if (!end)
            return -1;
        total += count;
        if (total > BWS_MAX_HOSTS)
            return bws_fail(err, "it names more than %d hosts", BWS_MAX_HOSTS);
        char name[BWS_MAX_HOST_NAME + 1];
        if (hosts)
            expand_pattern(text, end, name, 0, hosts);
    }
    return 0;
}

int bws_hostlist_expand(const char *list, bws_strings *hosts, bws_error *err)
{
    if (walk(list, NULL, err))
        return bws_fail_in(err, "host list '%.80s'", list);
    return walk(list, hosts, err);
}

/* The length before the trailing number; the whole length where there is none to fold. */
static size_t prefix_length(const char *name)
{
    size_t length = strlen(name), prefix = length;
    while (prefix && strchr(DIGITS, name[prefix - 1]))
        prefix--;
    return prefix && length - prefix <= MAX_DIGITS ? prefix : length;
}

static bool shares_prefix(const char *a, const char *b)
{
    size_t prefix = prefix_length(a);
    return a[prefix] && prefix_length(b) == prefix && b[prefix] && strncmp(a, b, prefix) == 0;
}

/* Whether `next` follows `number`, padded as a range that starts `width` wide pads it. */
static bool follows(const char *number, const char *next, size_t width)
{
    size_t length = strlen(next);
    return (length == width || (length > width && *next != '0')) &&
           strtoull(next, NULL, 10) == strtoull(number, NULL, 10) + 1;
}

char *bws_hostlist_fold(const char *const *hosts, size_t count)
{
    bws_buffer list = {0};
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && shares_prefix(hosts[start], hosts[end]);)
            end++;
        size_t prefix = end - start > 1 ? prefix_length(hosts[start]) : strlen(hosts[start]);
        bws_buffer_printf(&list, "%s%.*s", start ? "," : "", (int)prefix, hosts[start]);
        if (end - start == 1)
            continue;
        for (size_t first = start, last; first < end; first = last + 1) {
            size_t width = strlen(hosts[first] + prefix);
            for (last = first;
                 last + 1 < end && follows(hosts[last] + prefix, hosts[last + 1] + prefix, width);)
                last++;
            bws_buffer_printf(&list, "%c%s", first == start ? '[' : ',', hosts[first] + prefix);
            if (last > first)
                bws_buffer_printf(&list, "-%s", hosts[last] + prefix);
        }
        bws_buffer_add(&list, "]", 1);
    }
    return bws_buffer_take(&list);
}

bws_phrase bws_hostlist_brief(const char *const *hosts, size_t count, size_t width)
{
    size_t shown = count;
    char *list = bws_hostlist_fold(hosts, shown);
    while (shown > 1 && strlen(list) > width) {
        free(list);
        shown = shown * 3 / 4;
        list = bws_hostlist_fold(hosts, shown);
    }
    bws_phrase brief = bws_printable(list);
    free(list);
    return shown < count ? bws_phrase_of("%s and %zu more", brief.text, count - shown) : brief;
}

bool bws_host_name_is_plain(const char *name)
{
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "_.-";
    return *name && *name != '-' && !name[strspn(name, allowed)];
}

static size_t short_length(const char *name)
{
    bool is_address = !name[strspn(name, DIGITS ".")];
    return is_address || *name == '.' ? strlen(name) : strcspn(name, ".");
}

bool bws_same_host(const char *a, const char *b)
{
    size_t length = short_length(a);
    if (length != short_length(b) || strncmp(a, b, length) != 0)
        return false;
    return !a[length] || !b[length] || strcmp(a, b) == 0;
}

bws_phrase bws_short_host_name(const char *name)
{
    return bws_phrase_of("%.*s", (int)short_length(name), name);
}

static size_t first_not_before(const char *name, const void *hosts, size_t count,
                               const char *(*name_at)(const void *hosts, size_t index))
{
    size_t first = 0;
    while (first < count) {
        size_t middle = (first + count) / 2;
        if (bws_natural_compare(name_at(hosts, middle), name) < 0)
            first = middle + 1;
        else
            count = middle;
    }
    return first;
}

ptrdiff_t bws_find_host(const char *name, const void *hosts, size_t count,
                        const char *(*name_at)(const void *hosts, size_t index))
{
    size_t at = first_not_before(name, hosts, count, name_at);
    if (at < count && strcmp(name_at(hosts, at), name) == 0)
        return (ptrdiff_t)at;
    if (name[short_length(name)]) {
        at = first_not_before(bws_short_host_name(name).text, hosts, count, name_at);
        return at < count && bws_same_host(name_at(hosts, at), name) ? (ptrdiff_t)at : -1;
    }
    /* Its full names sort between these two. */
    bws_phrase first = bws_phrase_of("%s.", name);
    bws_phrase end = bws_phrase_of("%s/", name);
    ptrdiff_t found = -1;
    for (at = first_not_before(first.text, hosts, count, name_at);
         at < count && bws_natural_compare(name_at(hosts, at), end.text) < 0; at++) {
        if (!bws_same_host(name_at(hosts, at), name))
            continue;
        if (found >= 0 && strcmp(name_at(hosts, (size_t)found), name_at(hosts, at)) != 0)
            return -1;
        found = (ptrdiff_t)at;
    }
    return found;
}

void bws_sort_hosts(bws_strings *hosts)
{
    bws_sort(hosts->at, hosts->count, sizeof *hosts->at, bws_compare_texts);
}

static const char *listed_name(const void *names, size_t index)
{
    return ((char *const *)names)[index];
}

ptrdiff_t bws_find_listed_host(const char *name, const bws_strings *sorted_hosts)
{
    return bws_find_host(name, sorted_hosts->at, sorted_hosts->count, listed_name);
}
