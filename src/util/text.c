#include "util/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/c_locale.h"

void bws_buffer_add(bws_buffer *buffer, const void *data, size_t bytes)
{
    BWS_RESERVE(*buffer, buffer->count + bytes + 1);
    if (bytes)
        memcpy(buffer->at + buffer->count, data, bytes);
    buffer->count += bytes;
    buffer->at[buffer->count] = '\0';
}

void bws_buffer_printf(bws_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length < 0)
        return;
    BWS_RESERVE(*buffer, buffer->count + (size_t)length + 1);
    va_start(args, format);
    vsnprintf(buffer->at + buffer->count, (size_t)length + 1, format, args);
    va_end(args);
    buffer->count += (size_t)length;
}

char *bws_buffer_take(bws_buffer *buffer)
{
    bws_buffer_add(buffer, "", 0);
    char *text = buffer->at;
    *buffer = (bws_buffer){0};
    return text;
}

void bws_strings_add(bws_strings *strings, const char *text)
{
    BWS_PUSH(*strings, bws_strdup(text));
}

void bws_strings_printf(bws_strings *strings, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    bws_strings_add(strings, text);
}

void bws_strings_free(bws_strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->at[i]);
    free(strings->at);
    *strings = (bws_strings){0};
}

void bws_split(const char *text, char separator, bws_strings *pieces)
{
    char *copy = bws_strdup(text);
    const char separators[] = {separator, '\0'};
    for (char *rest = copy; rest;)
        bws_strings_add(pieces, bws_trim(strsep(&rest, separators)));
    free(copy);
}

char *bws_format(char *text, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

bws_phrase bws_phrase_of(const char *format, ...)
{
    bws_phrase phrase;
    va_list args;
    va_start(args, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, args);
    va_end(args);
    return phrase;
}

char *bws_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

int bws_find_name(const char *text, const char *const *names, size_t count)
{
    BWS_USE_C_LOCALE;
    for (size_t i = 0; text && i < count; i++)
        if (names[i] && strcasecmp(text, names[i]) == 0)
            return (int)i;
    return -1;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

int bws_natural_compare(const char *a, const char *b)
{
    const char *x = a, *y = b;
    while (*x || *y) {
        if (!is_digit(*x) || !is_digit(*y)) {
            if (*x != *y)
                return BWS_COMPARE((unsigned char)*x, (unsigned char)*y);
            x++, y++;
            continue;
        }
        while (*x == '0')
            x++;
        while (*y == '0')
            y++;
        int first_difference = 0;
        for (; is_digit(*x) && is_digit(*y); x++, y++)
            if (!first_difference)
                first_difference = BWS_COMPARE(*x, *y);
        if (is_digit(*x) || is_digit(*y))
            return is_digit(*x) ? 1 : -1;
        if (first_difference)
            return first_difference;
    }
    return strcmp(a, b);
}

int bws_compare_texts(const void *a, const void *b)
{
    return bws_natural_compare(*(const char *const *)a, *(const char *const *)b);
}

size_t bws_utf8_length(const char *text, size_t available)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

const char *bws_end_of_utf8(const char *text)
{
    const char *end = text + strlen(text);
    for (size_t step = 1; step && text < end; text += step)
        step = bws_utf8_length(text, (size_t)(end - text));
    return text;
}

bws_phrase bws_printable(const char *text)
{
    bws_phrase shown = {{0}};
    size_t used = 0;
    for (; *text && used + 5 <= sizeof shown.text; text++) {
        unsigned char c = (unsigned char)*text;
        if (c < 0x20 || c == 0x7f)
            used += (size_t)snprintf(shown.text + used, 5, "\\x%02x", c);
        else
            shown.text[used++] = *text;
    }
    return shown;
}

const char *bws_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

char *bws_lower(char *text)
{
    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text;
}

void bws_add_shell_word(bws_buffer *line, const char *word)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:%@";
    if (*word && !word[strspn(word, plain)]) {
        bws_buffer_printf(line, "%s", word);
        return;
    }
    bws_buffer_add(line, "'", 1);
    for (; *word; word++)
        bws_buffer_add(line, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    bws_buffer_add(line, "'", 1);
}

char *bws_command_line(int argc, char **argv)
{
    bws_buffer line = {0};
    for (int i = 0; i < argc; i++) {
        bws_buffer_add(&line, " ", i > 0);
        bws_add_shell_word(&line, argv[i]);
    }
    return bws_buffer_take(&line);
}
